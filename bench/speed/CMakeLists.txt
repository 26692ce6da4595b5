file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(daho-speed ${sources})
set_target_properties(daho-speed PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(daho-speed PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(daho-speed PRIVATE daho_mapping daho_mnist daho_runner benchmark::benchmark)
if(DAHO_SANITIZE)
  target_compile_definitions(daho-speed PRIVATE DAHO_SANITIZED)  # A sanitizer has its own malloc.
endif()
