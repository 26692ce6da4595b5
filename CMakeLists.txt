cmake_minimum_required(VERSION 4.4)
project(daho VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Decentralized optimization for teams of robots")

include(cmake/dahoCompiler.cmake)
daho_check_compiler(compiler_error)
if(compiler_error)
  message(FATAL_ERROR "${compiler_error}")
endif()

# colcon builds every package as a top-level project, but a workspace needs only the library.
set(developing OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED ENV{COLCON})
  set(developing ON)
endif()
option(DAHO_BUILD_TESTS "Build the tests" ${developing})
option(DAHO_BUILD_EXAMPLES "Build the examples" ${developing})
option(DAHO_BUILD_BENCH "Build the benchmarks" ${developing})
option(DAHO_INSTALL "Install the headers and the CMake package" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

find_package(Threads REQUIRED)
daho_require_eigen()

add_library(daho INTERFACE)
add_library(daho::daho ALIAS daho)
target_include_directories(daho INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(daho INTERFACE cxx_std_23)
target_link_libraries(daho INTERFACE Eigen3::Eigen Threads::Threads)

include(cmake/dahoCompiled.cmake)
daho_add_compiled_library(src/compiled.cpp)

if(DAHO_INSTALL)
  include(cmake/install.cmake)
endif()

if(DAHO_BUILD_TESTS OR DAHO_BUILD_EXAMPLES OR DAHO_BUILD_BENCH)
  include(cmake/programs.cmake)
endif()
