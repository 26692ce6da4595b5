add_library(daho_suite STATIC experiment.cpp image_tasks.cpp regression_tasks.cpp sparse_tasks.cpp
  tape.cpp task.cpp text_tasks.cpp)
set_target_properties(daho_suite PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(daho_suite PUBLIC ${PROJECT_SOURCE_DIR}/bench)
target_link_libraries(daho_suite PUBLIC daho_mnist daho_runner)

add_executable(daho-suite main.cpp)
target_link_libraries(daho-suite PRIVATE daho_suite)
