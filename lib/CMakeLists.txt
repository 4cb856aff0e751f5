file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(zk_lib STATIC ${sources})
target_link_libraries(zk_lib PUBLIC zk_proofs zk_cpu zk_cuda)
