add_library(zk_test_jobs STATIC circuits.c web.c)
target_link_libraries(zk_test_jobs PUBLIC zk_worker zk_test_support)

zk_add_test(jobs_keys SOURCES keys_test.c LIBS zk_test_jobs LABELS threaded)
zk_add_test(jobs_provers SOURCES provers_test.c LIBS zk_test_jobs zk_test_devices LABELS threaded)
zk_add_test(jobs_programs SOURCES programs_test.c LIBS zk_test_jobs)

# These start the program itself: against a scripted pool, and against its own.
zk_add_test(jobs_worker SOURCES worker_test.c scripted_pool.c LIBS zk_test_jobs zk_test_program LABELS threaded)
zk_add_test(jobs_generators SOURCES generators_test.c scripted_pool.c
            LIBS zk_test_jobs zk_test_program zk_test_groth16_files LABELS threaded)
zk_add_test(jobs_pool SOURCES pool_test.c LIBS zk_test_jobs zk_test_program LABELS threaded)
