file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/rapidsnark/api.c)
add_library(zk_lib STATIC ${sources})
target_link_libraries(zk_lib PUBLIC zk_proofs zk_cpu zk_cuda)

# A hung device's threads may outlive its prover, so dlclose must leave their code in place.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/rapidsnark/exports.map)
add_library(zkrig_rapidsnark SHARED rapidsnark/api.c)
target_link_libraries(zkrig_rapidsnark PRIVATE zk_lib)
target_link_options(zkrig_rapidsnark PRIVATE LINKER:--as-needed LINKER:--version-script=${exports}
                                             LINKER:-z,nodelete)
set_target_properties(zkrig_rapidsnark PROPERTIES SOVERSION 1 LINK_DEPENDS ${exports})

install(TARGETS zkrig_rapidsnark)
install(FILES rapidsnark/prover.h rapidsnark/verifier.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/zkrig/rapidsnark)
