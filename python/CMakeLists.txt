# What a wheel holds beside the Python files. pip builds this folder, and this builds the project.
cmake_minimum_required(VERSION 3.18)

# The project's own checks stop at the first library that is missing, so name them all first.
file(STRINGS ../scripts/packages.txt packages REGEX "^build ")
list(TRANSFORM packages REPLACE "^build " "")
list(JOIN packages " " packages)
message(STATUS "On Debian or Ubuntu, this build needs: apt-get install ${packages}")

project(trackgrad_wheel LANGUAGES C)
set(TRACKGRAD_TESTS OFF CACHE BOOL "")
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "")
add_subdirectory(.. project EXCLUDE_FROM_ALL)
set_target_properties(trackgrad trackgrad_shared PROPERTIES EXCLUDE_FROM_ALL OFF)

# A wheel cannot hold links, so the library has just its plain name.
set_property(TARGET trackgrad_shared PROPERTY VERSION)
set_property(TARGET trackgrad_shared PROPERTY SOVERSION)
install(TARGETS trackgrad_shared DESTINATION trackgrad)

# The library and the command look for the MPI plug-in beside themselves.
if(TARGET trackgrad_mpi)
  install(TARGETS trackgrad_mpi DESTINATION trackgrad)
endif()

option(TRACKGRAD_MANYLINUX "Lay the wheel out for scripts/build_wheel.py" OFF)
if(TRACKGRAD_MANYLINUX)
  install(TARGETS trackgrad DESTINATION trackgrad)
  install(FILES _trackgrad_command.py DESTINATION .)
  return()
endif()

# Among the scripts, the command finds the plug-in in its prefix's lib.
install(TARGETS trackgrad DESTINATION ${SKBUILD_SCRIPTS_DIR})
if(TARGET trackgrad_mpi)
  install(TARGETS trackgrad_mpi DESTINATION ${SKBUILD_DATA_DIR}/lib)
endif()

# For the message of an import on a machine that lacks a library.
file(WRITE ${PROJECT_BINARY_DIR}/debian-packages.txt "${packages}")
install(FILES ${PROJECT_BINARY_DIR}/debian-packages.txt DESTINATION trackgrad)
