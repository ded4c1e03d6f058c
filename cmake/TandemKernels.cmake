# tandem_compile_kernels(<target> <source>...)
#
# Compiles the given sources of <target> with the GPU compiler, so that the kernels which they dispatch have GPU code.
# It does nothing where Tandem was built without a GPU back end. Call it at directory scope, in the directory that
# defines <target>: it enables the CUDA language, which CMake does not allow inside a function.
option(TANDEM_KERNELS_ON_HOST "Compile kernel sources as plain C++, for tools that cannot parse GPU code" OFF)
mark_as_advanced(TANDEM_KERNELS_ON_HOST)

macro(tandem_compile_kernels target)
  tandem_enable_gpu_language()
  _tandem_mark_kernel_sources(${target} ${ARGN})
endmacro()

macro(tandem_enable_gpu_language)
  if(TANDEM_GPU_BACKEND STREQUAL "cuda" AND NOT TANDEM_KERNELS_ON_HOST AND NOT CMAKE_CUDA_COMPILER_LOADED)
    if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
      set(CMAKE_CUDA_COMPILER "${TANDEM_NVCC}")
    endif()
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
      set(CMAKE_CUDA_ARCHITECTURES ${TANDEM_KERNEL_ARCHS})
    endif()
    enable_language(CUDA)
  endif()
endmacro()

function(_tandem_mark_kernel_sources target)
  if(NOT TANDEM_GPU_BACKEND STREQUAL "cuda" OR TANDEM_KERNELS_ON_HOST)
    return()
  endif()
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CUDA)
  set(options --extended-lambda --expt-relaxed-constexpr)
  if("cuda_std_20" IN_LIST CMAKE_CUDA_COMPILE_FEATURES)
    target_compile_features(${target} PRIVATE cuda_std_20)
  else()
    # Before 3.25.2, CMake knows no flag for CUDA C++20.
    list(APPEND options -std=c++20)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${options}>")
  get_target_property(archs ${target} CUDA_ARCHITECTURES)
  if(NOT archs)
    set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
  endif()
endfunction()
