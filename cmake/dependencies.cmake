# How the layers name their sources and libraries. What is missing is named as a Debian package.
find_package(PkgConfig REQUIRED)

function(stop_for_missing what package)
  message(FATAL_ERROR "${what} is missing. On Debian or Ubuntu: apt-get install ${package}")
endfunction()

# Makes a pkg-config module the target PkgConfig::<module>.
function(find_module module package)
  pkg_check_modules(${module} QUIET IMPORTED_TARGET GLOBAL ${module})
  if(NOT ${module}_FOUND)
    stop_for_missing(${module} ${package})
  endif()
endfunction()

# Links a pkg-config module into the library.
function(core_needs module package)
  find_module(${module} ${package})
  target_link_libraries(core PUBLIC PkgConfig::${module})
endfunction()

# The same for a library that has no pkg-config file. Without a library, only the header is needed.
function(core_needs_header header package)
  string(MAKE_C_IDENTIFIER ${header} name)
  find_path(${name}_DIR ${header} PATH_SUFFIXES suitesparse)
  if(NOT ${name}_DIR)
    stop_for_missing(${header} ${package})
  endif()
  target_include_directories(core SYSTEM PUBLIC ${${name}_DIR})
  target_link_libraries(core PUBLIC ${ARGN})
endfunction()

# Adds every C file of the calling folder.
function(core_sources)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  target_sources(core PRIVATE ${sources})
endfunction()
