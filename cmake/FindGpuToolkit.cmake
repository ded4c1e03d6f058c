# Turns TANDEM_GPU into TANDEM_GPU_BACKEND (cuda or none), and chooses the architectures that kernels are built for.
set(TANDEM_GPU auto CACHE STRING "GPU back end: auto, cuda or none")
set_property(CACHE TANDEM_GPU PROPERTY STRINGS auto cuda none)
set(TANDEM_GPU_ARCHS "" CACHE STRING "GPU architectures, such as 80;90. Empty: those of the GPUs present")

if(NOT TANDEM_GPU MATCHES "^(auto|cuda|none)$")
  message(FATAL_ERROR "TANDEM_GPU is '${TANDEM_GPU}', but must be auto, cuda or none")
endif()

set(backend none)
if(NOT TANDEM_GPU STREQUAL "none")
  # The first that looks up the driver's functions by version.
  find_package(CUDAToolkit 12.5 QUIET)
  if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
    set(backend cuda)
  elseif(TANDEM_GPU STREQUAL "cuda")
    message(FATAL_ERROR "TANDEM_GPU is cuda, but no CUDA toolkit 12.5 or later was found; set CUDAToolkit_ROOT")
  endif()
endif()

set(archs "${TANDEM_GPU_ARCHS}")
if(backend STREQUAL "cuda" AND NOT archs)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader OUTPUT_VARIABLE present ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]\n" archs "${present}")
  list(TRANSFORM archs REPLACE "[.\n]" "")
  list(REMOVE_DUPLICATES archs)
  if(NOT archs)
    # The oldest that CUDA 13 knows. Its PTX is embedded too, which the driver compiles for any later card.
    set(archs 75)
  endif()
endif()

# Cached, so that tandem_compile_kernels sees them from a parent project's folders too.
set(TANDEM_GPU_BACKEND "${backend}" CACHE INTERNAL "")
set(TANDEM_KERNEL_ARCHS "${archs}" CACHE INTERNAL "")
set(TANDEM_NVCC "${CUDAToolkit_NVCC_EXECUTABLE}" CACHE INTERNAL "")
message(STATUS "Tandem GPU back end: ${backend} ${archs}")
