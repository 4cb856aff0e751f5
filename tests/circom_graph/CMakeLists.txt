add_library(zk_test_graphs STATIC reference.c writer.c)
target_link_libraries(zk_test_graphs PUBLIC zk_test_devices zk_proofs)

foreach(name reader values limits)
    zk_add_test(graph_${name} SOURCES ${name}_test.c LIBS zk_test_graphs)
endforeach()
target_compile_definitions(test_graph_reader PRIVATE ZK_CUBIC="${PROJECT_SOURCE_DIR}/tests/groth16_formats/fixtures/cubic")
zk_add_test(graph_batches SOURCES batches_test.c LIBS zk_test_devices zk_runtime LABELS threaded)
