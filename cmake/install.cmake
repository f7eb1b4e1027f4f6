# What `cmake --install` leaves. Each file names the others by relative paths, so the prefix can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS strida EXPORT strida INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/strida TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/strida)

# The shared library hides its dependencies, so the exported target is the whole package configuration.
set(cmake_dir ${CMAKE_INSTALL_LIBDIR}/cmake/strida)
install(EXPORT strida NAMESPACE strida:: FILE stridaConfig.cmake DESTINATION ${cmake_dir})
write_basic_package_version_file(stridaConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/stridaConfigVersion.cmake DESTINATION ${cmake_dir})

# Appending an absolute folder replaces the prefix, as it does in `install`.
cmake_path(APPEND pkgconfig_libdir "\${prefix}" ${CMAKE_INSTALL_LIBDIR})
cmake_path(APPEND pkgconfig_includedir "\${prefix}" ${CMAKE_INSTALL_INCLUDEDIR})
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
           OUTPUT_VARIABLE prefix_from_pkgconfig)
configure_file(cmake/strida.pc.in strida.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/strida.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
