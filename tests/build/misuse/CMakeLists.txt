if(DAHO_SANITIZE OR MSVC)
  return()
endif()

function(add_misuse_test macro expected)
  add_test(NAME misuse.${macro} COMMAND ${CMAKE_COMMAND}
    -D COMPILER=${CMAKE_CXX_COMPILER} -D MACRO=${macro} -D EXPECTED=${expected}
    -D DAHO=${PROJECT_SOURCE_DIR}/include
    -D EIGEN=$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>
    -P ${CMAKE_CURRENT_SOURCE_DIR}/check_compile_error.cmake)
endfunction()

add_misuse_test(NO_GRADIENT "must return a cost")
add_misuse_test(GRADIENT_BY_VALUE "must return a cost")
add_misuse_test(WRAPPED_GRADIENT_BY_VALUE "must return a cost")
add_misuse_test(CONST_REFERENCE "passed by const reference")
add_misuse_test(CONST_REFERENCE_WRAPPER "passed by const reference")
add_misuse_test(NO_COST_OF "give cost_of, not a cost")
add_misuse_test(ONE_WAY_LINKS "needs two-way links")
