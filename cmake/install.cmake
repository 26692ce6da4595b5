# A relocatable package for find_package(daho).
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_DATADIR}/daho/cmake)
write_basic_package_version_file(dahoConfigVersion.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/daho TYPE INCLUDE)
install(TARGETS daho EXPORT dahoTargets)
install(EXPORT dahoTargets NAMESPACE daho:: DESTINATION ${package_dir})
install(FILES cmake/dahoConfig.cmake cmake/dahoCompiler.cmake cmake/dahoCompiled.cmake
  src/compiled.cpp ${PROJECT_BINARY_DIR}/dahoConfigVersion.cmake DESTINATION ${package_dir})
install(FILES LICENSE TYPE DOC)

# A fetched Eigen exists only in the build tree. Its copy gets a directory of its own, so that it
# neither overwrites nor shadows an Eigen that is installed later.
FetchContent_GetProperties(eigen)
if(eigen_POPULATED)
  set(eigen_install_dir ${CMAKE_INSTALL_INCLUDEDIR}/daho-eigen)
  install(DIRECTORY ${eigen_SOURCE_DIR}/Eigen DESTINATION ${eigen_install_dir})
  install(DIRECTORY ${eigen_SOURCE_DIR}/unsupported/Eigen
    DESTINATION ${eigen_install_dir}/unsupported)
  file(GLOB eigen_licenses ${eigen_SOURCE_DIR}/COPYING.*)
  install(FILES ${eigen_licenses} DESTINATION ${CMAKE_INSTALL_DOCDIR}/eigen)
  configure_package_config_file(cmake/dahoBundledEigen.cmake.in dahoBundledEigen.cmake
    INSTALL_DESTINATION ${package_dir} PATH_VARS eigen_install_dir
    NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
  install(FILES ${PROJECT_BINARY_DIR}/dahoBundledEigen.cmake DESTINATION ${package_dir})
endif()
