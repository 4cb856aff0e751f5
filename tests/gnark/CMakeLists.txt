add_library(zk_test_gnark_files STATIC fixture.c)
target_link_libraries(zk_test_gnark_files PUBLIC zk_test_groth16_files)
target_compile_definitions(zk_test_gnark_files PRIVATE ZK_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")

zk_add_test(gnark_readers SOURCES readers_test.c LIBS zk_test_gnark_files)
zk_add_test(gnark_jobs SOURCES jobs_test.c LIBS zk_test_gnark_files zk_test_program zk_worker)
zk_add_test(gnark_library SOURCES library_test.c LIBS zk_test_gnark_files zkrig_shared LABELS threaded)
zk_add_gpusim_test(gnark_library_gpu COMMAND test_gnark_library ENVIRONMENT CK_RUN_CASE=proofs)
