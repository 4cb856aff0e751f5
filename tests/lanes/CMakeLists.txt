foreach(curve bls377 bls381 bn254)
    zk_add_test(${curve}_bank SOURCES bank_test.c LIBS zk_test_${curve} zk_cpu)
endforeach()
