tandem_add_program(algorithms_bench main.cpp with_tandem.cpp with_tbb.cpp with_thrust.cpp)
tandem_compile_kernels(algorithms_bench with_tandem.cpp with_thrust.cpp)
target_link_libraries(algorithms_bench PRIVATE Tandem::algorithms benchmark::benchmark_main TBB::tbb)
