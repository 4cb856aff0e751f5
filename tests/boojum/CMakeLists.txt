zk_add_test(boojum_commit SOURCES commit_test.c LIBS zkrig_shared zk_proofs ${CMAKE_DL_LIBS} LABELS threaded)
zk_add_gpusim_test(boojum_commit_on_cards COMMAND test_boojum_commit ENVIRONMENT GPUSIM_DEVICES=3 LABELS gpu)
zk_add_test(boojum_memory SOURCES memory_test.c LIBS zk_test_program)
zk_add_test(boojum_bench SOURCES bench_test.c LIBS zk_test_rig LABELS threaded)
