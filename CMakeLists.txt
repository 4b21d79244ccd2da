cmake_minimum_required(VERSION 3.18)
project(trackgrad VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Decentralized machine learning by gradient tracking")

option(TRACKGRAD_TESTS "Build the tests and examples" ON)
option(TRACKGRAD_FUZZ "Build the fuzz targets with libFuzzer, which needs clang" OFF)
set(TRACKGRAD_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# No contraction: a result must not hang on which products the compiler chose to fuse.
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off -fno-math-errno)
add_compile_definitions(_GNU_SOURCE TGR_VERSION="${PROJECT_VERSION}")
add_link_options(LINKER:--as-needed)
if(TRACKGRAD_SANITIZE)
  # At -O3 the instrumented kernels take minutes to compile.
  add_compile_options(-fsanitize=${TRACKGRAD_SANITIZE} -fno-sanitize-recover=all -O1 -g1
                      $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
  add_link_options(-fsanitize=${TRACKGRAD_SANITIZE})
endif()
if(TRACKGRAD_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(OpenMP REQUIRED COMPONENTS C)
include(GNUInstallDirs)
include(cmake/dependencies.cmake)

# Each layer under src/ adds its sources and libraries to this target.
add_library(core OBJECT)
target_include_directories(core PUBLIC include src)
target_link_libraries(core PUBLIC OpenMP::OpenMP_C m)

# Lowest first. A layer includes only those before it.
set(layers base options comm kernel linalg loss network data method io report
           model precondition objective risk convex theory exchange engine checkpoint solver
           compare bounds experiments study)
foreach(layer ${layers})
  add_subdirectory(src/${layer})
endforeach()

# For the command and the tests. It is not installed.
add_library(trackgrad_static STATIC)
target_link_libraries(trackgrad_static PUBLIC core)

# Before 1.0 a minor version may change the ABI, so the soname has both numbers.
add_library(trackgrad_shared SHARED)
target_link_libraries(trackgrad_shared PRIVATE core)
target_include_directories(trackgrad_shared INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(trackgrad_shared PROPERTIES OUTPUT_NAME trackgrad EXPORT_NAME trackgrad
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

add_subdirectory(cli)
include(cmake/install.cmake)

if(TRACKGRAD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(fuzz)
  add_subdirectory(examples)
endif()
