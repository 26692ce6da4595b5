# A separate library, so that Qt's macros and its -fPIC do not reach the numerical code.
add_library(daho_mapping_image STATIC image.cpp)
target_link_libraries(daho_mapping_image PRIVATE daho_runner)
if(TARGET Qt6::Gui)
  target_link_libraries(daho_mapping_image PRIVATE Qt6::Gui)
  target_compile_definitions(daho_mapping_image PRIVATE DAHO_EXAMPLES_QT)
endif()

add_library(daho_mapping STATIC building.cpp coverage_paths.cpp experiment.cpp floor_plan.cpp
  free_space.cpp lidar.cpp map_file.cpp network.cpp paths.cpp render.cpp scenario.cpp)
set_target_properties(daho_mapping PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(daho_mapping
  PUBLIC daho_layers daho_runner PRIVATE daho_mapping_image yaml-cpp::yaml-cpp)

add_executable(daho-mapping main.cpp)
target_link_libraries(daho-mapping PRIVATE daho_mapping)
