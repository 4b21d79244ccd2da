# What `make install` lays out. Its parts find each other by relative paths, so it can be moved.
include(CMakePackageConfigHelpers)

# To change a run path on installing, CMake pads it with an empty entry, which the loader reads as
# the current folder. So the built files have their final run path from the start.
set_target_properties(trackgrad trackgrad_shared PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS trackgrad)
install(TARGETS trackgrad_shared EXPORT trackgrad)
install(DIRECTORY include/trackgrad TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/trackgrad)
install(EXPORT trackgrad NAMESPACE trackgrad:: FILE trackgrad-config.cmake
        DESTINATION ${package_folder})
write_basic_package_version_file(trackgrad-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/trackgrad-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_to_prefix ${pc_to_prefix})
configure_file(cmake/trackgrad.pc.in trackgrad.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/trackgrad.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
