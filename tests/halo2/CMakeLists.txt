add_library(zk_test_halo2 STATIC setup.c ../conformance/reference.c ../conformance/reference_points.c)
target_link_libraries(zk_test_halo2 PUBLIC zk_test_support)

zk_add_test(halo2_stage SOURCES stage_test.c LIBS zk_test_halo2 zk_test_rig LABELS threaded)
zk_add_test(halo2_params SOURCES params_test.c LIBS zk_test_halo2 zkrig_shared LABELS threaded)
target_compile_definitions(test_halo2_params PRIVATE PUBLISHED_PARAMS="${PROJECT_SOURCE_DIR}/../shared/data/halo2")
zk_add_test(halo2_commit SOURCES commit_test.c LIBS zk_test_halo2 zkrig_shared LABELS threaded)
zk_add_gpusim_test(halo2_commit_on_cards COMMAND test_halo2_commit ENVIRONMENT GPUSIM_DEVICES=2 LABELS gpu)
# The four launches that pass are the known-answer test's.
zk_add_gpusim_test(halo2_commit_on_a_failing_card COMMAND test_halo2_commit
    ENVIRONMENT GPUSIM_DEVICES=2 "GPUSIM_FAULTS=sticky:device=1:name=*ntt*:after=4" LABELS gpu)
zk_add_test(halo2_memory SOURCES memory_test.c LIBS zk_test_program)
zk_add_test(halo2_files SOURCES files_test.c LIBS zk_proofs)
target_compile_definitions(test_halo2_files PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
zk_add_test(halo2_hashes SOURCES hashes_test.c)
zk_add_test(halo2_verifier SOURCES verifier_test.c LIBS zk_proofs zk_test_program)
target_compile_definitions(test_halo2_verifier PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
zk_add_test(halo2_prover SOURCES prover_test.c LIBS zk_proofs ${CMAKE_DL_LIBS} LABELS threaded)
zk_add_gpusim_test(halo2_prover_on_cards COMMAND test_halo2_prover ENVIRONMENT GPUSIM_DEVICES=3 LABELS gpu)
zk_add_test(halo2_zkwasm SOURCES zkwasm_test.c LIBS zk_proofs zkrig_shared LABELS threaded)
target_compile_definitions(test_halo2_zkwasm PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures/zkwasm")
zk_add_gpusim_test(halo2_zkwasm_on_cards COMMAND test_halo2_zkwasm
    ENVIRONMENT GPUSIM_DEVICES=2 CK_RUN_CASE=proving LABELS gpu)
