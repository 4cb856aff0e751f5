# All but the three mains is a library, which the unit tests link too.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/worker/(main|rapidsnark/prover|rapidsnark/verifier)\\.c$")
add_library(zk_worker STATIC ${sources})
target_link_libraries(zk_worker PUBLIC zk_pool zk_lib PkgConfig::curl PkgConfig::event PkgConfig::json
                                       PkgConfig::yaml)

add_executable(zkrig main.c)
target_link_libraries(zkrig PRIVATE zk_worker)
set_target_properties(zkrig PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS zkrig)

# These reach no code that needs the network, OpenSSL or YAML, so --as-needed leaves those libraries out.
foreach(program prover verifier)
    add_executable(zkrig_${program} rapidsnark/${program}.c)
    target_link_libraries(zkrig_${program} PRIVATE zk_worker)
    target_link_options(zkrig_${program} PRIVATE LINKER:--as-needed)
    set_target_properties(zkrig_${program} PROPERTIES OUTPUT_NAME ${program}
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/zkrig)
    install(TARGETS zkrig_${program} DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/zkrig)
endforeach()
