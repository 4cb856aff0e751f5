file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(zk_pool STATIC ${sources})
target_link_libraries(zk_pool PUBLIC zk_proofs PkgConfig::event)
