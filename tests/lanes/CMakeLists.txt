foreach(curve bls377 bls381 bn254)
    zk_add_test(${curve}_bank SOURCES bank_test.c LIBS zk_test_${curve} zk_cpu)
endforeach()

zk_add_test(bounds SOURCES bounds_test.c LIBS zk_runtime zk_test_devices zk_test_ifma)
zk_add_test(msm_plan SOURCES msm_plan_test.c LIBS zk_cpu)
