# All but main is a library, which the unit tests link too.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(zk_worker STATIC ${sources})
target_link_libraries(zk_worker PUBLIC zk_pool zk_lib PkgConfig::curl PkgConfig::event PkgConfig::json
                                       PkgConfig::yaml)

add_executable(zkrig main.c)
target_link_libraries(zkrig PRIVATE zk_worker)
set_target_properties(zkrig PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
