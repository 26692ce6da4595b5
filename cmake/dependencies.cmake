# Each daho_require_* function uses the installed package, or else fetches its source.
include(FetchContent)

macro(daho_fetch name repository tag)
  message(STATUS "${name} is not installed: fetching ${repository}")
  FetchContent_Declare(${name} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON ${ARGN})
  FetchContent_MakeAvailable(${name})
endmacro()

# Fetches only the files: the project's own build would add tests and install rules to ours.
macro(daho_fetch_files name repository tag)
  daho_fetch(${name} ${repository} ${tag} SOURCE_SUBDIR none)
endmacro()

function(daho_import_headers target directory)
  add_library(${target} INTERFACE IMPORTED GLOBAL)
  target_include_directories(${target} INTERFACE ${directory})
endfunction()

function(daho_require_eigen)
  if(NOT TARGET Eigen3::Eigen)
    # Asking for a version would exclude either 3.4 or 5.
    find_package(Eigen3 QUIET NO_MODULE)
  endif()
  if(NOT TARGET Eigen3::Eigen)
    daho_fetch_files(eigen https://gitlab.com/libeigen/eigen.git 5.0.1)
    daho_import_headers(Eigen3::Eigen ${eigen_SOURCE_DIR})
  endif()
endfunction()

function(daho_require_catch2)
  find_package(Catch2 QUIET)
  if(NOT Catch2_FOUND)
    daho_fetch(catch2 https://github.com/catchorg/Catch2.git v3.16.0)
  elseif(NOT TARGET Catch2::Catch2WithMain)
    file(CONFIGURE OUTPUT catch_main.cpp
      CONTENT "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n")
    add_library(catch_main STATIC ${PROJECT_BINARY_DIR}/catch_main.cpp)
    target_link_libraries(catch_main PUBLIC Catch2::Catch2)
    add_library(Catch2::Catch2WithMain ALIAS catch_main)
  endif()
endfunction()

function(daho_require_benchmark)
  find_package(benchmark QUIET)
  if(NOT benchmark_FOUND)
    set(BENCHMARK_ENABLE_TESTING OFF CACHE BOOL "")
    set(BENCHMARK_ENABLE_INSTALL OFF CACHE BOOL "")
    daho_fetch(benchmark https://github.com/google/benchmark.git v1.9.5)
  endif()
endfunction()

function(daho_require_cli11)
  find_package(CLI11 QUIET)
  if(NOT CLI11_FOUND)
    daho_fetch_files(cli11 https://github.com/CLIUtils/CLI11.git v2.7.2)
    daho_import_headers(CLI11::CLI11 ${cli11_SOURCE_DIR}/include)
  endif()
endfunction()

macro(daho_require_zlib)  # A macro, because enable_language must run at file scope.
  find_package(ZLIB QUIET)
  if(NOT ZLIB_FOUND)
    enable_language(C)
    daho_fetch_files(zlib https://github.com/madler/zlib.git v1.3.2)
    file(GLOB zlib_sources ${zlib_SOURCE_DIR}/*.c)
    add_library(zlib STATIC ${zlib_sources})
    target_include_directories(zlib SYSTEM PUBLIC ${zlib_SOURCE_DIR})
    target_compile_definitions(zlib PUBLIC $<$<BOOL:${UNIX}>:HAVE_UNISTD_H>)
    add_library(ZLIB::ZLIB ALIAS zlib)
  endif()
endmacro()

function(daho_require_yaml_cpp)
  find_package(yaml-cpp QUIET)
  if(NOT yaml-cpp_FOUND)
    daho_fetch(yaml_cpp https://github.com/jbeder/yaml-cpp.git yaml-cpp-0.9.0 SYSTEM
      EXCLUDE_FROM_ALL)
  elseif(NOT TARGET yaml-cpp::yaml-cpp)  # Before 0.8, the target has no namespace.
    add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
  endif()
endfunction()

# Defines Qt6::Gui, the image decoder, if it is installed. It is too large to fetch. GraphicsMagick,
# ImageMagick 6, libvips and OpenImageIO each misread PGM files with some maximum values.
function(daho_find_qt)
  find_package(Qt6 QUIET COMPONENTS Gui)
  if(NOT TARGET Qt6::Gui)
    message(WARNING "Qt 6 is not installed: daho-mapping --floorplan and its tests will fail")
  endif()
endfunction()

# Sets DAHO_FONT_FILE to the TrueType font of the examples' images.
function(daho_require_font)
  find_file(DAHO_FONT_FILE DejaVuSans.ttf PATHS /usr/share/fonts
    PATH_SUFFIXES truetype/dejavu dejavu-sans-fonts TTF)
  if(NOT DAHO_FONT_FILE)
    set(releases https://github.com/dejavu-fonts/dejavu-fonts/releases/download)
    message(STATUS "DejaVu Sans is not installed: fetching it from ${releases}")
    FetchContent_Declare(dejavu URL ${releases}/version_2_37/dejavu-sans-ttf-2.37.zip)
    FetchContent_MakeAvailable(dejavu)
    set(DAHO_FONT_FILE ${dejavu_SOURCE_DIR}/ttf/DejaVuSans.ttf PARENT_SCOPE)
  endif()
endfunction()

# stb::stb holds the compiled stb_image_write and stb_truetype.
function(daho_require_stb)
  find_path(STB_INCLUDE_DIR stb_image_write.h PATH_SUFFIXES stb)
  find_library(STB_LIBRARY stb)
  if(NOT STB_INCLUDE_DIR)
    daho_fetch_files(stb https://github.com/nothings/stb.git master)  # stb has no tags.
    set(STB_INCLUDE_DIR ${stb_SOURCE_DIR})
  endif()
  daho_import_headers(stb::stb ${STB_INCLUDE_DIR})
  if(NOT STB_LIBRARY)
    file(CONFIGURE OUTPUT stb.cpp
      CONTENT "#include <stb_image_write.h>\n#include <stb_truetype.h>\n")
    add_library(stb_compiled STATIC ${PROJECT_BINARY_DIR}/stb.cpp)
    target_include_directories(stb_compiled SYSTEM PRIVATE ${STB_INCLUDE_DIR})
    target_compile_definitions(stb_compiled PRIVATE
      STB_IMAGE_WRITE_IMPLEMENTATION STB_TRUETYPE_IMPLEMENTATION)
    set(STB_LIBRARY stb_compiled)
  endif()
  target_link_libraries(stb::stb INTERFACE ${STB_LIBRARY})
endfunction()
