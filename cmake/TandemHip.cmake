# Sets TANDEM_HIPCC, and defines TandemHip::headers and TandemHip::runtime, as far as they are installed. HIP's own
# package file is of no use for NVIDIA GPUs, and CMake's HIP language does not know Debian's layout.
set(_tandem_rocm HINTS ${ROCM_PATH} ENV ROCM_PATH PATHS /opt/rocm)
find_program(TANDEM_HIPCC hipcc ${_tandem_rocm} PATH_SUFFIXES bin)
find_path(TANDEM_HIP_INCLUDE_DIR hip/hip_runtime_api.h ${_tandem_rocm} PATH_SUFFIXES include)
find_library(TANDEM_HIP_LIBRARY amdhip64 ${_tandem_rocm} PATH_SUFFIXES lib)
mark_as_advanced(TANDEM_HIPCC TANDEM_HIP_INCLUDE_DIR TANDEM_HIP_LIBRARY)

if(TANDEM_HIP_INCLUDE_DIR AND NOT TARGET TandemHip::headers)
  add_library(TandemHip::headers INTERFACE IMPORTED)
  target_include_directories(TandemHip::headers INTERFACE "${TANDEM_HIP_INCLUDE_DIR}")
  if(TANDEM_HIP_LIBRARY)
    add_library(TandemHip::runtime INTERFACE IMPORTED)
    target_link_libraries(TandemHip::runtime INTERFACE TandemHip::headers "${TANDEM_HIP_LIBRARY}")
  endif()
endif()
