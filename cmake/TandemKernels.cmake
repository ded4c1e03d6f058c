# tandem_compile_kernels(<target> <source>...)
#
# Compiles the given sources of <target> with the GPU compiler, so that the kernels which they dispatch have GPU code.
# It does nothing where Tandem was built without a GPU back end. Call it at directory scope, in the directory that
# defines <target>: it enables the CUDA language, which CMake does not allow inside a function.
option(TANDEM_KERNELS_ON_HOST "Compile kernel sources as plain C++, for tools that cannot parse GPU code" OFF)
mark_as_advanced(TANDEM_KERNELS_ON_HOST)

macro(tandem_compile_kernels target)
  tandem_enable_gpu_language()
  if(NOT TANDEM_KERNELS_ON_HOST AND NOT TANDEM_KERNEL_COMPILER STREQUAL "none")
    cmake_language(CALL _tandem_compile_with_${TANDEM_KERNEL_COMPILER} ${target} ${ARGN})
  endif()
endmacro()

macro(tandem_enable_gpu_language)
  if(TANDEM_KERNEL_COMPILER STREQUAL "nvcc" AND NOT TANDEM_KERNELS_ON_HOST AND NOT CMAKE_CUDA_COMPILER_LOADED)
    if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
      if(NOT TANDEM_NVCC)
        message(FATAL_ERROR "tandem_compile_kernels needs nvcc, which this CUDA toolkit lacks; set CUDAToolkit_ROOT")
      endif()
      set(CMAKE_CUDA_COMPILER "${TANDEM_NVCC}")
    endif()
    _tandem_narrow_cuda_archs(CMAKE_CUDA_ARCHITECTURES)
    # An older CMake builds targets for 90a or 100f, but refuses those letters here.
    set(_tandem_archs "${CMAKE_CUDA_ARCHITECTURES}")
    list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "([0-9])[af]" "\\1")
    enable_language(CUDA)
    set(CMAKE_CUDA_ARCHITECTURES "${_tandem_archs}")
  endif()
endmacro()

# Keeps those of a project's own architectures that kernels can be built for, or else takes Tandem's.
function(_tandem_narrow_cuda_archs variable)
  set(kept "${${variable}}")
  if(kept STREQUAL "OFF" OR kept STREQUAL TANDEM_KERNEL_ARCHS) # With OFF, the project passes its own flags.
    return()
  endif()
  _tandem_usable_archs(kept nvcc ${kept})
  if(NOT kept)
    set(kept "${TANDEM_KERNEL_ARCHS}")
  endif()
  set(${variable} "${kept}" PARENT_SCOPE)
endfunction()

# The sources stay C++ for CMake, so they get all of the target's flags; a launcher swaps the compiler.
function(_tandem_compile_with_hipcc target)
  if(NOT TANDEM_HIPCC)
    message(FATAL_ERROR "tandem_compile_kernels needs hipcc, which was not found; set ROCM_PATH")
  endif()
  list(TRANSFORM TANDEM_KERNEL_ARCHS PREPEND --offload-arch= OUTPUT_VARIABLE archs)
  set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS -xhip ${archs} -fPIC -Wno-unknown-warning-option)
  set_source_files_properties(${ARGN} PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
  get_property(launcher TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER)
  if(NOT launcher MATCHES "hip_launcher")
    set_property(TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER
      sh "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/hip_launcher.sh" "${TANDEM_HIPCC}" "${CMAKE_CXX_COMPILER}" ${launcher})
  endif()
endfunction()

function(_tandem_compile_with_nvcc target)
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CUDA SKIP_UNITY_BUILD_INCLUSION ON)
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
    set(archs "${CMAKE_CUDA_ARCHITECTURES}")
  endif()
  _tandem_narrow_cuda_archs(archs)
  set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES "${archs}")
endfunction()
