find_package(TBB REQUIRED)

tandem_add_library(devices
  src/binding.cpp
  src/device.cpp
  src/device_info.cpp
  src/device_list.cpp
  src/group.cpp
  src/cpu/cpu_device.cpp
  src/cpu/cpu_info.cpp
  src/cpu/cpu_job.cpp
  src/cpu/crew.cpp
  src/cpu/scratch.cpp
  src/emulated/emulated_device.cpp
  src/power/amdgpu.cpp
  src/power/cpu_power.cpp
  src/power/journal.cpp
  src/power/nvml.cpp
  src/power/sources.cpp
  src/power/sysfs.cpp)
target_link_libraries(tandem_devices PUBLIC tandem_queues PRIVATE TBB::tbb ${CMAKE_DL_LIBS})

if(TANDEM_GPU_BACKEND STREQUAL "cuda")
  target_sources(tandem_devices PRIVATE
    src/gpu/card.cpp
    src/gpu/gpu_device.cpp
    src/gpu/gpu_graph.cpp
    src/gpu/gpu_stream.cpp
    src/gpu/kernel_calls.cpp
    src/gpu/profiler_range.cpp
    src/gpu/resident_stream.cpp)
  # The static runtime loads the driver on first use, so a program starts on a machine that has none.
  target_link_libraries(tandem_devices PRIVATE CUDA::cudart_static)
else()
  target_sources(tandem_devices PRIVATE src/gpu/no_gpu.cpp)
endif()
