add_library(zk_test_rig STATIC rig.c)
target_link_libraries(zk_test_rig PUBLIC zk_lib zk_test_devices)

zk_add_test(pacer SOURCES pacer_test.c LIBS zk_proofs)
zk_add_test(device_choice SOURCES device_choice_test.c LIBS zk_lib)
zk_add_test(executor SOURCES executor_test.c LIBS zk_test_rig LABELS threaded)
zk_add_test(scheduler SOURCES scheduler_test.c toy.c LIBS zk_test_rig LABELS threaded)
zk_add_test(bench SOURCES bench_test.c LIBS zk_test_rig LABELS threaded)
zk_add_test(selftest SOURCES selftest_test.c LIBS zk_test_rig)
