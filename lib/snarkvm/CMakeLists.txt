# libzkrig_snarkvm.so has its own copy of the engine, so that it is the only file that a user needs.
add_library(zkrig_snarkvm SHARED snarkvm.c product.c $<TARGET_OBJECTS:zk_api>)
target_link_libraries(zkrig_snarkvm PRIVATE zk_lib)
zk_export_only(zkrig_snarkvm exports.map)
set_target_properties(zkrig_snarkvm PROPERTIES SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

install(TARGETS zkrig_snarkvm)
