zk_add_test(snarkvm SOURCES snarkvm_test.c ../conformance/reference.c ../conformance/reference_points.c
    LIBS zkrig_snarkvm)
zk_add_gpusim_test(snarkvm_on_a_failing_card COMMAND test_snarkvm
    ENVIRONMENT "GPUSIM_FAULTS=sticky:name=*ntt*:count=all" LABELS gpu)
