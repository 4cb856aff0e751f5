add_library(zk_test_proving STATIC batch.c circuit.c proving.c)
target_link_libraries(zk_test_proving PUBLIC zk_test_rig)

zk_add_test(groth16_prover SOURCES prover_test.c snapshot.c LIBS zk_test_proving LABELS threaded)
zk_add_test(groth16_blame SOURCES blame_test.c LIBS zk_test_proving LABELS threaded)
zk_add_test(groth16_load SOURCES load_test.c LIBS zk_test_proving LABELS threaded)
zk_add_test(groth16_practice SOURCES practice_test.c LIBS zk_test_proving)

if(ZK_NVCC)
    add_executable(test_groth16_cards cards_test.c snapshot.c)
    target_link_libraries(test_groth16_cards PRIVATE zk_test_proving)
    add_dependencies(test_groth16_cards gpusim)
    zk_add_gpusim_test(groth16_cards COMMAND test_groth16_cards LABELS gpu)
endif()

# Sanitizers would add nothing to counts and traces.
if(ZK_NVCC AND NOT ZKRIG_SANITIZE)
    add_executable(test_groth16_full_card full_card_test.c)
    target_link_libraries(test_groth16_full_card PRIVATE zk_test_proving PkgConfig::json)
    add_dependencies(test_groth16_full_card gpusim)
    zk_add_gpusim_test(groth16_full_card COMMAND test_groth16_full_card LABELS gpu)
endif()
