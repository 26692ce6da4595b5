if(NOT DAHO_SANITIZE)
  daho_add_test(snippets SOURCES snippets_test.cpp)
  target_compile_definitions(test_snippets PRIVATE DAHO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()
