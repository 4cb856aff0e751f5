file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(FILTER sources EXCLUDE REGEX "^(api/|snarkvm/|rapidsnark/api\\.c$)")
add_library(zk_lib STATIC ${sources})
target_link_libraries(zk_lib PUBLIC zk_proofs)

# Makes a shared library export only what the map names, and load only what its code reaches. A hung device's
# threads may outlive their handle, so dlclose must leave the code in place.
function(zk_export_only library map)
    set(map ${CMAKE_CURRENT_SOURCE_DIR}/${map})
    target_link_options(${library} PRIVATE LINKER:--as-needed LINKER:--version-script=${map} LINKER:-z,nodelete)
    set_target_properties(${library} PROPERTIES LINK_DEPENDS ${map})
endfunction()

add_subdirectory(api)
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/snarkvm/CMakeLists.txt)
    add_subdirectory(snarkvm)
endif()

add_library(zkrig_rapidsnark SHARED rapidsnark/api.c)
target_link_libraries(zkrig_rapidsnark PRIVATE zk_lib)
zk_export_only(zkrig_rapidsnark rapidsnark/exports.map)
set_target_properties(zkrig_rapidsnark PROPERTIES SOVERSION 1)

install(TARGETS zkrig_rapidsnark)
install(FILES rapidsnark/prover.h rapidsnark/verifier.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/zkrig/rapidsnark)
