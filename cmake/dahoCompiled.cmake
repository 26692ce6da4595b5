# Defines daho::compiled from `source`. It is built in the user's project, and only if something
# links it, because Eigen's memory layout depends on the compiler's flags.
function(daho_add_compiled_library source)
  if(TARGET daho_compiled)
    return()
  endif()
  add_library(daho_compiled STATIC EXCLUDE_FROM_ALL "${source}")
  add_library(daho::compiled ALIAS daho_compiled)
  target_link_libraries(daho_compiled PUBLIC daho::daho)
  target_compile_definitions(daho_compiled PUBLIC DAHO_COMPILED)
  target_precompile_headers(daho_compiled INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:<daho/daho.hpp$<ANGLE-R>>")
  set_target_properties(daho_compiled PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_SCAN_FOR_MODULES OFF EXPORT_COMPILE_COMMANDS OFF)
endfunction()
