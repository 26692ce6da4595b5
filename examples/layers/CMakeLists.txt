add_library(daho_layers STATIC dense.cpp mlp.cpp)
set_target_properties(daho_layers PROPERTIES UNITY_BUILD ON)
target_include_directories(daho_layers PUBLIC ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(daho_layers PUBLIC daho::compiled)
