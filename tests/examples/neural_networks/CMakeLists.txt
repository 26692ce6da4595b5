# The networks are compiled into the test, so that a second copy can check this machine's vector
# width as well as the compiler's default.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source layers/dense layers/mlp mnist/convolution mnist/network mapping/network)
  list(APPEND sources ${PROJECT_SOURCE_DIR}/examples/${source}.cpp)
endforeach()
include_directories(${PROJECT_SOURCE_DIR}/examples)
daho_add_test(neural_networks SOURCES ${sources})

include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-march=native DAHO_HAS_MARCH_NATIVE)
if(DAHO_HAS_MARCH_NATIVE AND NOT DAHO_NATIVE AND NOT DAHO_SANITIZE)
  daho_add_test(neural_networks_native SOURCES ${sources})
  target_compile_options(test_neural_networks_native PRIVATE -march=native)
  set_target_properties(test_neural_networks_native PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
