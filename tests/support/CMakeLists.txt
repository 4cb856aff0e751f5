add_library(zk_test_support STATIC main.c log_capture.c temp.c)
target_link_libraries(zk_test_support PUBLIC zk_core PkgConfig::check)
