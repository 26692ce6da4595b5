add_executable(daho-quickstart main.cpp)
target_link_libraries(daho-quickstart PRIVATE daho::compiled)
add_test(NAME quickstart COMMAND daho-quickstart)
