# Sets `result` to the reason why the C++ compiler cannot build daho, or to an empty string.
# The source tree and the installed package both use it.
function(daho_check_compiler result)
  set(min_version "")
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    set(name GCC)
    set(min_version 16)
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    set(name Clang)
    set(min_version 22)
  endif()
  set(reason "")
  if(min_version AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS min_version)
    string(CONCAT reason "daho needs ${name} ${min_version} or later, but ${CMAKE_CXX_COMPILER} is "
      "${CMAKE_CXX_COMPILER_VERSION}. Name another with CXX, and configure with --fresh.")
  endif()
  set(${result} "${reason}" PARENT_SCOPE)
endfunction()
