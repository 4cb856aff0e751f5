# scripts/interop compiles this itself, as it runs on builds without tests too. The target is for clang-tidy.
add_library(call_log MODULE EXCLUDE_FROM_ALL call_log.c)
target_link_libraries(call_log PRIVATE zk_core)
