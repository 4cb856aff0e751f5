# One suite for both databases: it takes PostgreSQL when ZKRIG_TEST_POSTGRES is set.
add_library(zk_test_store STATIC fixture.c)
target_link_libraries(zk_test_store PUBLIC zk_pool zk_test_support)

zk_add_test(store
    SOURCES suite.c jobs_test.c leases_test.c blame_test.c credit_test.c faults_test.c group_test.c
            generators_test.c turns_test.c totals_test.c
    LIBS zk_test_store LABELS threaded)
find_program(ZK_PYTHON python3)
zk_add_command_test(store_postgres
    COMMAND ${ZK_PYTHON} -B ${PROJECT_SOURCE_DIR}/tests/support/postgres.py $<TARGET_FILE:test_store>
    LABELS threaded)

# Not a test: see its first lines.
add_executable(store_benchmark benchmark.c)
target_link_libraries(store_benchmark PRIVATE zk_pool)
