add_library(zk_test_peer STATIC certificate.c peer.c transcript.c)
target_link_libraries(zk_test_peer PUBLIC zk_pool zk_test_support)

zk_add_test(pool_url SOURCES url_test.c LIBS zk_pool)
zk_add_test(pool_wire SOURCES wire_test.c LIBS zk_test_peer)
zk_add_test(pool_jobs_wire SOURCES jobs_wire_test.c LIBS zk_test_peer)
zk_add_test(pool_difficulty SOURCES difficulty_test.c LIBS zk_pool)
zk_add_test(pool_client
    SOURCES client_test.c client_fixture.c client_faults_test.c dial_test.c LIBS zk_test_peer LABELS threaded)
zk_add_test(pool_server
    SOURCES server_test.c server_fixture.c server_shares_test.c LIBS zk_test_peer zk_cpu LABELS threaded)
zk_add_test(pool_tls SOURCES tls_test.c server_fixture.c LIBS zk_test_peer zk_cpu)
zk_add_test(pool_jobs SOURCES jobs_test.c jobs_faults_test.c jobs_login_test.c jobs_fixture.c server_fixture.c
    LIBS zk_test_peer zk_cpu LABELS threaded)
target_compile_definitions(test_pool_jobs PRIVATE ZK_FIXTURES="${PROJECT_SOURCE_DIR}/tests/groth16_formats/fixtures")
