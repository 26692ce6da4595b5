daho_add_test(examples DIRECTORIES mapping mnist pursuit runner
  LIBRARIES daho_mapping daho_mnist daho_pursuit stb::stb ZLIB::ZLIB)
add_dependencies(test_examples daho-mapping daho-pursuit)
target_compile_definitions(test_examples PRIVATE
  DAHO_STORED_DIR="${PROJECT_SOURCE_DIR}/tests/integration/checkpoints/stored"
  MAPPING_PROGRAM="$<TARGET_FILE:daho-mapping>" PURSUIT_PROGRAM="$<TARGET_FILE:daho-pursuit>")

if(NOT DAHO_SANITIZE)
  add_test(NAME mnist_download COMMAND ${CMAKE_COMMAND}
    -DSCRIPT=${PROJECT_SOURCE_DIR}/examples/mnist/download.cmake
    -DWORK=${CMAKE_CURRENT_BINARY_DIR}/download
    -P ${CMAKE_CURRENT_SOURCE_DIR}/mnist/download_test.cmake)
endif()

add_subdirectory(neural_networks)

if(TARGET daho_suite)
  daho_add_test(suite DIRECTORIES suite LIBRARIES daho_suite)
endif()
