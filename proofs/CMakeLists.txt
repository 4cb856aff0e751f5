file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(zk_proofs STATIC ${sources})
target_link_libraries(zk_proofs PUBLIC zk_runtime)
