# Open MPI leaks, and its threads are not instrumented, so the sanitizers leave this out.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_CXX_FOUND OR DAHO_SANITIZE)
  return()
endif()

add_executable(test_mpi mpi_test.cpp)
target_include_directories(test_mpi PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_mpi PRIVATE daho::compiled Catch2::Catch2WithMain MPI::MPI_CXX)

function(daho_mpi_test name ranks)
  add_test(NAME ${name}
    COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:test_mpi> ${ARGN}
      --order decl)  # Catch2 3 would shuffle the cases, differently on each rank.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${mpi_environment}" TIMEOUT 300)
endfunction()

foreach(ranks 1 2 4)
  daho_mpi_test(mpi_${ranks} ${ranks})
endforeach()
daho_mpi_test(mpi_manual 2 [manual])
set_tests_properties(mpi_manual PROPERTIES PASS_REGULAR_EXPRESSION "converged after")
daho_mpi_test(mpi_abort 2 [abort])
set_tests_properties(mpi_abort PROPERTIES PASS_REGULAR_EXPRESSION "rank 1 has no data")

add_executable(test_mpi_exit exit_test.cpp)
target_link_libraries(test_mpi_exit PRIVATE daho::compiled MPI::MPI_CXX)

function(daho_mpi_exit_test scenario code output)
  set(command ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:test_mpi_exit> ${scenario})
  add_test(NAME mpi_exit.${scenario} COMMAND ${CMAKE_COMMAND} "-DCOMMAND=${command}" -DCODE=${code}
    -DOUTPUT=${output} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_exit.cmake)
  set_tests_properties(mpi_exit.${scenario} PROPERTIES ENVIRONMENT "${mpi_environment}" TIMEOUT 300)
endfunction()

daho_mpi_exit_test(all_return 3 "results written")
daho_mpi_exit_test(all_throw 1 "results written")
daho_mpi_exit_test(subgroup_continues 3 "results written")
daho_mpi_exit_test(return_before_setup 3 "rank 1 exited with code 3")
daho_mpi_exit_test(return_before_transfer 3 "rank 1 exited with code 3")
daho_mpi_exit_test(throw_before_transfer 1 "no data")
daho_mpi_exit_test(throw_before_barrier 1 "no data")

add_test(NAME mpi_examples COMMAND test_examples [mpi])
set_tests_properties(mpi_examples PROPERTIES
  ENVIRONMENT "${mpi_environment};DAHO_MPIEXEC=${MPIEXEC_EXECUTABLE}" TIMEOUT 300)
