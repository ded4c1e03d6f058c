find_package(TBB REQUIRED)

tandem_add_library(devices
  src/binding.cpp
  src/bins.cpp
  src/device.cpp
  src/device_info.cpp
  src/device_list.cpp
  src/device_table.cpp
  src/launch.cpp
  src/launch_check.cpp
  src/misuse.cpp
  src/view.cpp
  src/cpu/cores.cpp
  src/cpu/cpu_device.cpp
  src/cpu/cpu_info.cpp
  src/cpu/cpu_job.cpp
  src/cpu/piles.cpp
  src/cpu/totals.cpp
  src/emulated/emulated_device.cpp
  src/gpu/architectures.cpp
  src/gpu/profiler_range.cpp
  src/power/amdgpu.cpp
  src/power/cpu_power.cpp
  src/power/journal.cpp
  src/power/nvml.cpp
  src/power/sources.cpp
  src/power/sysfs.cpp)
target_link_libraries(tandem_devices PUBLIC tandem_queues PRIVATE TBB::tbb ${CMAKE_DL_LIBS})

if(TANDEM_GPU_BACKEND STREQUAL "cuda")
  target_sources(tandem_devices PRIVATE src/gpu/nvjpeg_engines.cpp)
else()
  target_sources(tandem_devices PRIVATE src/gpu/no_jpeg_engines.cpp)
endif()

if(TANDEM_GPU_BACKEND STREQUAL "none")
  target_sources(tandem_devices PRIVATE src/gpu/no_gpu.cpp)
  return()
endif()

set(gpu_sources
  src/gpu/${TANDEM_GPU_BACKEND}_calls.cpp
  src/gpu/card.cpp
  src/gpu/gpu_device.cpp
  src/gpu/gpu_graph.cpp
  src/gpu/gpu_stream.cpp
  src/gpu/kernel_calls.cpp
  src/gpu/launch_batch.cpp
  src/gpu/peer_access.cpp
  src/gpu/resident_stream.cpp
  src/gpu/staging_stream.cpp)
target_sources(tandem_devices PRIVATE ${gpu_sources})
tandem_join_sources(tandem_devices)
list(JOIN TANDEM_KERNEL_ARCHS "," archs)
set_source_files_properties(src/gpu/gpu_device.cpp PROPERTIES COMPILE_DEFINITIONS "TANDEM_KERNEL_ARCHS=\"${archs}\"")

if(TANDEM_KERNEL_COMPILER STREQUAL "nvcc")
  # The static runtime loads the driver on first use, so a program starts on a machine that has none.
  target_link_libraries(tandem_devices PRIVATE CUDA::cudart_static)
  set_source_files_properties(src/gpu/profiler_range.cpp PROPERTIES COMPILE_DEFINITIONS TANDEM_HAS_NVTX=1)
endif()
if(TANDEM_GPU_BACKEND STREQUAL "hip")
  string(TOUPPER "${TANDEM_HIP_PLATFORM}" platform)
  target_compile_definitions(tandem_devices PUBLIC TANDEM_HIP=1 __HIP_PLATFORM_${platform}__=1)
  target_link_libraries(tandem_devices PUBLIC TandemHip::$<IF:$<STREQUAL:${platform},AMD>,runtime,headers>)
  if(platform STREQUAL "NVIDIA")
    tandem_compile_kernels(tandem_devices ${gpu_sources}) # HIP 5 declares its graphs only to nvcc
  endif()
endif()
