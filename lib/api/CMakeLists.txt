# libzkrig: BUILD/lib/libzkrig.so and libzkrig.a, with their pkg-config file and CMake package.
include(CMakePackageConfigHelpers)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(zk_api OBJECT ${sources})
target_link_libraries(zk_api PUBLIC zk_lib)

add_library(zkrig_shared SHARED $<TARGET_OBJECTS:zk_api>)
target_link_libraries(zkrig_shared PRIVATE zk_lib)
zk_export_only(zkrig_shared exports.map)
set_target_properties(zkrig_shared PROPERTIES EXPORT_NAME zkrig SOVERSION 1)

# The static library is one object, linked from what the API reaches, in which all but the API is local. So
# none of our names can meet a name of the user's, or of another copy of this code.
set(layers zk_lib zk_proofs zk_runtime zk_cpu zk_cuda zk_core)
list(TRANSFORM layers REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
set(whole ${CMAKE_CURRENT_BINARY_DIR}/zkrig.o)
add_custom_command(OUTPUT ${whole}
    COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o ${whole} $<TARGET_OBJECTS:zk_api> ${archives}
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=zkrig_* ${whole}
    DEPENDS zk_api $<TARGET_OBJECTS:zk_api> ${layers}
    COMMAND_EXPAND_LISTS VERBATIM)
add_library(zkrig_static STATIC ${whole})
target_link_libraries(zkrig_static INTERFACE pthread ${CMAKE_DL_LIBS} m)
set_target_properties(zkrig_static PROPERTIES EXPORT_NAME static LINKER_LANGUAGE C)

set_target_properties(zkrig_shared zkrig_static PROPERTIES OUTPUT_NAME zkrig
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Both descriptions find the rest from their own place, so an installed tree may be moved.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/zkrig)
file(RELATIVE_PATH pc_libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH pc_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_prefix "\${pcfiledir}/${pc_prefix}")
configure_file(zkrig.pc.in zkrig.pc @ONLY)
write_basic_package_version_file(zkrigConfigVersion.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS zkrig_shared zkrig_static EXPORT zkrig INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ../zkrig.h TYPE INCLUDE)
install(EXPORT zkrig NAMESPACE zkrig:: FILE zkrigConfig.cmake DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/zkrigConfigVersion.cmake DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/zkrig.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
