add_executable(daho-convex convex.cpp)
target_include_directories(daho-convex PRIVATE ${PROJECT_SOURCE_DIR}/examples
                                               ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(daho-convex PRIVATE daho::compiled CLI11::CLI11)

# Ceres is compiled with Eigen's default alignment and allocator, which -march=native and the
# sanitizers change. So its program is built without that flag, and links nothing of ours.
find_package(Ceres 2.1 QUIET)
if(Ceres_FOUND AND NOT DAHO_SANITIZE)
  add_executable(daho-nist-ceres nist_ceres.cpp)
  get_directory_property(portable_options COMPILE_OPTIONS)
  list(REMOVE_ITEM portable_options -march=native)
  set_target_properties(daho-nist-ceres PROPERTIES COMPILE_OPTIONS "${portable_options}")
  target_include_directories(daho-nist-ceres PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(daho-nist-ceres PRIVATE daho::daho Ceres::ceres CLI11::CLI11)
endif()
