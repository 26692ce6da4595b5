add_executable(daho-tutorial main.cpp)
target_link_libraries(daho-tutorial PRIVATE daho::compiled)
add_test(NAME tutorial COMMAND daho-tutorial)
