foreach(name rates settings config_file usage_doc)
    zk_add_test(worker_${name} SOURCES test_${name}.c load.c LIBS zk_worker)
    target_compile_definitions(test_worker_${name} PRIVATE ZK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endforeach()

# These start the program itself, and talk to it on loopback.
add_library(zk_test_program STATIC process.c listener.c)
target_link_libraries(zk_test_program PUBLIC zk_test_support)
target_compile_definitions(zk_test_program PRIVATE ZK_PROGRAM="$<TARGET_FILE:zkrig>")
add_dependencies(zk_test_program zkrig)
foreach(name commands mining faults)
    zk_add_test(worker_${name} SOURCES test_${name}.c LIBS zk_test_program zk_cpu PkgConfig::json LABELS threaded)
endforeach()
