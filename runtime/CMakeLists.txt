file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(zk_runtime STATIC ${sources})
target_link_libraries(zk_runtime PUBLIC zk_cpu zk_cuda zk_core)
