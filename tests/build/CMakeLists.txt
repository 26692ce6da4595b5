daho_add_subdirectories(${CMAKE_CURRENT_SOURCE_DIR})

# released_docs/ holds the programs that the docs of release 0.1.0 show, and a use of each name that
# they document. Those files stand for users' code, so never edit them to follow a rename: if one
# fails to compile or to run, restore the library's name or behavior.
if(DAHO_SANITIZE)
  return()  # Other tests run the same code under the sanitizers.
endif()

add_executable(test_released_docs released_docs.cpp)
target_link_libraries(test_released_docs PRIVATE daho::daho)
add_test(NAME released_docs COMMAND test_released_docs)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND)
  target_compile_definitions(test_released_docs PRIVATE DAHO_HAS_MPI)
  target_link_libraries(test_released_docs PRIVATE MPI::MPI_CXX)
  add_test(NAME released_docs.mpi
    COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:test_released_docs> mpi)
  set_tests_properties(released_docs.mpi PROPERTIES ENVIRONMENT "${mpi_environment}" TIMEOUT 300)
endif()

if(DAHO_NATIVE)
  return()  # See examples/models/CMakeLists.txt.
endif()

find_package(Ceres 2.1 QUIET)
if(Ceres_FOUND)
  target_compile_definitions(test_released_docs PRIVATE DAHO_HAS_CERES)
  target_link_libraries(test_released_docs PRIVATE Ceres::ceres)
endif()

find_package(Torch QUIET)
if(Torch_FOUND)
  add_executable(test_released_docs_torch released_docs/torch.cpp)
  target_link_libraries(test_released_docs_torch PRIVATE daho::daho torch)
  add_test(NAME released_docs.torch COMMAND test_released_docs_torch)
endif()
