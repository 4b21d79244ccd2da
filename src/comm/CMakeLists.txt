core_sources()
core_needs(libcrypto libssl-dev)
add_subdirectory(tls)

# MPI lives in a plug-in that the core loads on demand, from beside itself or from the libraries.
option(TRACKGRAD_MPI "Build the MPI plug-in, if MPI and METIS are found" ON)
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(transport.c TARGET_DIRECTORY core PROPERTIES
  COMPILE_DEFINITIONS TGR_PROGRAM_TO_LIBRARIES="${to_libraries}")
target_link_libraries(core PUBLIC ${CMAKE_DL_LIBS})

if(TRACKGRAD_MPI)
  find_package(MPI QUIET COMPONENTS C)
  find_library(METIS_LIBRARY metis)
  find_path(METIS_INCLUDE_DIR metis.h)
endif()
if(NOT (TRACKGRAD_MPI AND MPI_C_FOUND AND METIS_LIBRARY AND METIS_INCLUDE_DIR))
  message(STATUS "Building without MPI. For mpirun: apt-get install libopenmpi-dev libmetis-dev")
  return()
endif()

add_library(trackgrad_mpi MODULE mpi/plugin.c)
target_include_directories(trackgrad_mpi PRIVATE ../../include .. ${METIS_INCLUDE_DIR})
target_link_libraries(trackgrad_mpi PRIVATE MPI::MPI_C ${METIS_LIBRARY})
set_target_properties(trackgrad_mpi PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON) # see cmake/install.cmake
install(TARGETS trackgrad_mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})

# Whatever is built from the core gets the plug-in too, the test programs in their own folder.
add_custom_target(plugin_for_core
  COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/tests
  COMMAND ${CMAKE_COMMAND} -E create_symlink ../$<TARGET_FILE_NAME:trackgrad_mpi>
          ${PROJECT_BINARY_DIR}/tests/$<TARGET_FILE_NAME:trackgrad_mpi>
  COMMENT "Placing the MPI plug-in" VERBATIM)
add_dependencies(plugin_for_core trackgrad_mpi)
add_dependencies(core plugin_for_core)
