# Runs the command in the list COMMAND, and checks its exit CODE and its OUTPUT, a regular expression.
execute_process(COMMAND ${COMMAND} RESULT_VARIABLE code OUTPUT_VARIABLE output ERROR_VARIABLE output)
if(NOT code STREQUAL CODE OR NOT output MATCHES "${OUTPUT}")
  message(FATAL_ERROR "expected exit code ${CODE} and '${OUTPUT}', got ${code} and:\n${output}")
endif()
