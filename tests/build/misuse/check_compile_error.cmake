# Passes if MACRO gives exactly one compile error, from daho, that matches EXPECTED within 30 lines.
execute_process(
  COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C ${COMPILER} -std=c++23 -fsyntax-only -D${MACRO}
    -I${DAHO} -isystem ${EIGEN} ${CMAKE_CURRENT_LIST_DIR}/misuse.cpp
  ERROR_VARIABLE output)

string(REGEX MATCHALL " error: " errors "${output}")
string(REGEX MATCHALL "\n" lines "${output}")
list(LENGTH errors errors)
list(LENGTH lines lines)
if(NOT errors EQUAL 1 OR lines GREATER 30 OR NOT output MATCHES "error: [^\n]*daho: [^\n]*${EXPECTED}")
  message(FATAL_ERROR "Expected one short error with \"${EXPECTED}\", but got:\n${output}")
endif()
