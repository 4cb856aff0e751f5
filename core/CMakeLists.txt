file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(zk_core STATIC ${sources})
target_link_libraries(zk_core PUBLIC Threads::Threads PkgConfig::crypto PkgConfig::json m)

file(GLOB arithmetic algebra/*.c)
zk_arithmetic_sources(UNROLLED ${arithmetic})
