if(DAHO_SANITIZE)
  return()
endif()

foreach(mode find_package compiled fetched_eigen old_compiler FetchContent add_subdirectory)
  add_test(NAME packaging.${mode} COMMAND ${CMAKE_COMMAND}
    -D MODE=${mode} -D SOURCE=${PROJECT_SOURCE_DIR} -D WORK=${CMAKE_CURRENT_BINARY_DIR}/${mode}
    -D GENERATOR=${CMAKE_GENERATOR} -D COMPILER=${CMAKE_CXX_COMPILER} -D Eigen3_DIR=${Eigen3_DIR}
    -D EIGEN=$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>
    -P ${CMAKE_CURRENT_SOURCE_DIR}/consume.cmake)
endforeach()
