set(kernel_sources chains.cpp grids.cpp held_out.cpp irregular.cpp)
add_library(split_samples STATIC chain_tbb.cpp detector.cpp ${kernel_sources})
tandem_set_warnings(split_samples)
target_link_libraries(split_samples PUBLIC Tandem::haar benchmark::benchmark PRIVATE TBB::tbb)
target_compile_definitions(split_samples PRIVATE TANDEM_TEST_DATA="${TANDEM_TEST_DATA}")
tandem_compile_kernels(split_samples ${kernel_sources})
# A square root that need not set errno can be vectorised, as it is on the GPU.
tandem_host_options(split_samples -fno-math-errno)

tandem_add_program(split_bench main.cpp)
target_link_libraries(split_bench PRIVATE split_samples)

if(TANDEM_BUILD_LAB)
  find_package(nlohmann_json REQUIRED)
  tandem_add_program(simulator_bench measurements.cpp simulator.cpp)
  target_link_libraries(simulator_bench PRIVATE split_samples Tandem::lab nlohmann_json::nlohmann_json)
  # It only simulates, so it gives the same on any machine.
  add_test(NAME Simulator.HasTheErrorThatItShows COMMAND simulator_bench "${CMAKE_CURRENT_SOURCE_DIR}/h200.jsonl")
endif()
