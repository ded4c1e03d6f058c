# The contract: what a program may rely on, tried on every device and mix. The kernels stand apart from the tests, so
# that the GPU compiler never sees GoogleTest.
tandem_add_test(contract_test
  contract.cpp
  footprint_kernels.cpp
  kernels.cpp
  model_kernels.cpp
  region_kernels.cpp
  append_test.cpp
  bin_test.cpp
  borrowing_test.cpp
  box_test.cpp
  dispatch_test.cpp
  drain_test.cpp
  failure_test.cpp
  footprint_test.cpp
  graph_test.cpp
  group_test.cpp
  library_test.cpp
  long_chain_test.cpp
  memory_test.cpp
  misuse_test.cpp
  random_box_test.cpp
  random_program_test.cpp
  reduction_test.cpp
  resident_test.cpp)
tandem_compile_kernels(contract_test footprint_kernels.cpp kernels.cpp model_kernels.cpp region_kernels.cpp)
find_package(TBB REQUIRED)
target_link_libraries(contract_test PRIVATE Tandem::algorithms TBB::tbb)

# What does not depend on the device.
tandem_add_test(runtime_test
  atomics_test.cpp
  barrier_test.cpp
  chain_test.cpp
  device_loss_test.cpp
  ending_test.cpp
  host_access_test.cpp
  host_task_test.cpp
  late_start_test.cpp
  lifetime_test.cpp
  limits_test.cpp
  many_tasks_test.cpp
  movement_test.cpp
  peer_test.cpp
  records_test.cpp
  remapped_test.cpp
  split_test.cpp
  steering_test.cpp
  tiling_test.cpp
  usage_test.cpp
  waiting_test.cpp)
find_package(nlohmann_json REQUIRED)
target_link_libraries(runtime_test PRIVATE nlohmann_json::nlohmann_json TBB::tbb)

tandem_add_test(native_test native_test.cpp native_kernels.cpp)
tandem_compile_kernels(native_test native_kernels.cpp)
target_compile_definitions(native_test
  PRIVATE TANDEM_SAMPLE_PHOTO="${PROJECT_SOURCE_DIR}/samples/data/grace_hopper.jpg")

tandem_add_test(mixed_compilers_test mixed_compilers_test.cpp mixed_compilers_gpu.cpp)
tandem_compile_kernels(mixed_compilers_test mixed_compilers_gpu.cpp)

# These replace operator new, so they have a program to themselves.
tandem_add_test(allocation_test allocations.cpp out_of_memory_test.cpp steady_state_test.cpp)

tandem_add_test(process_test process_test.cpp process_kernels.cpp)
tandem_compile_kernels(process_test process_kernels.cpp)
target_link_libraries(process_test PRIVATE TBB::tbb)

tandem_add_program(planted_race EXCLUDE_FROM_ALL planted_race.cpp)
target_link_libraries(planted_race PRIVATE Tandem::tandem)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  add_test(NAME ThreadSanitizer.ReportsARaceInAKernel COMMAND planted_race)
  set_tests_properties(ThreadSanitizer.ReportsARaceInAKernel PROPERTIES
    TIMEOUT 120 LABELS planted_race PASS_REGULAR_EXPRESSION "SUMMARY: ThreadSanitizer: data race .*planted_race.cpp")
endif()

add_test(NAME Kernels.WithAWrongSignatureGiveAShortError
  COMMAND "${CMAKE_COMMAND}" "-DCXX=${CMAKE_CXX_COMPILER}"
          "-DINCLUDES=$<TARGET_PROPERTY:tandem_runtime,INTERFACE_INCLUDE_DIRECTORIES>"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/wrong_kernel.cmake")
set_tests_properties(Kernels.WithAWrongSignatureGiveAShortError PROPERTIES TIMEOUT 120)

add_subdirectory(pipeline)
add_subdirectory(power)

if(TANDEM_BUILD_SAMPLES)
  add_test(NAME Sample.SaxpyPrints5 COMMAND sample_saxpy)
  set_tests_properties(Sample.SaxpyPrints5 PROPERTIES TIMEOUT 120 PASS_REGULAR_EXPRESSION "^5\n$")
endif()

# Each checks its own result.
foreach(sample IN ITEMS cholesky:300 graph_search:5000 heat:40 k_means:5000)
  string(REPLACE ":" ";" command "sample_${sample}")
  list(GET command 0 program)
  foreach(devices IN ITEMS cpu emulated cpu,emulated,emulated)
    if(TARGET ${program})
      add_test(NAME Sample.${program}/${devices} COMMAND ${command})
      set_tests_properties(Sample.${program}/${devices} PROPERTIES TIMEOUT 120 ENVIRONMENT TANDEM_DEVICES=${devices})
    endif()
  endforeach()
endforeach()
if(TARGET sample_mandelbrot)
  # The set's area is about 1.507, nearly all of it in the picture. A limit on the dwell adds a little.
  add_test(NAME Sample.MandelbrotHasItsArea COMMAND sample_mandelbrot mandelbrot.png 512)
  set_tests_properties(Sample.MandelbrotHasItsArea PROPERTIES TIMEOUT 120 PASS_REGULAR_EXPRESSION "area of 1\\.5[0-2]")
endif()
