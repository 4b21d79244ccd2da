core_needs(sleef libsleef-dev)
target_sources(core PRIVATE kernel.c)

# The kernels are one source, built once per instruction set and precision.
set(instruction_sets baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND instruction_sets avx2 avx512)
endif()
set(flags_avx2 -mavx2 -mfma)
set(flags_avx512 -mavx2 -mfma -mavx512f -mavx512dq -mavx512vl -mavx512bw)

foreach(isa ${instruction_sets})
  if(TRACKGRAD_SANITIZE MATCHES address)
    # Poisoning each small array at the end of its block costs more than the arithmetic.
    list(APPEND flags_${isa} -fno-sanitize-address-use-after-scope)
  endif()
  foreach(bits 64 32)
    set(variant ${CMAKE_CURRENT_BINARY_DIR}/${isa}_f${bits}.c)
    configure_file(variant.c.in ${variant} @ONLY)
    target_sources(core PRIVATE ${variant})
    set_source_files_properties(${variant} TARGET_DIRECTORY core
                                PROPERTIES COMPILE_OPTIONS "${flags_${isa}}")
  endforeach()
endforeach()
