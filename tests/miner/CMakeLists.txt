zk_add_test(aleo_vectors SOURCES vectors_test.c LIBS zk_test_aleo zk_test_devices)
zk_add_test(aleo_solve SOURCES solve_test.c LIBS zk_test_aleo zk_test_rig)
zk_add_test(miner SOURCES miner_test.c mine.c LIBS zk_test_aleo zk_test_rig LABELS threaded)
zk_add_test(miner_limits SOURCES limits_test.c mine.c LIBS zk_test_aleo zk_test_rig LABELS threaded)
