add_library(daho_pursuit STATIC environment.cpp render.cpp ppo.cpp world_state.cpp)
set_target_properties(daho_pursuit PROPERTIES UNITY_BUILD ON)
target_link_libraries(daho_pursuit PUBLIC daho_layers daho_runner)

add_executable(daho-pursuit main.cpp)
target_link_libraries(daho-pursuit PRIVATE daho_pursuit)
