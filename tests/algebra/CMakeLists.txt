add_library(zk_test_numbers STATIC numbers.c)
target_link_libraries(zk_test_numbers PUBLIC zk_test_support)

foreach(part field g1 tower pairing)
    zk_add_test(${part} SOURCES ${part}_test.c LIBS zk_test_numbers)
endforeach()
