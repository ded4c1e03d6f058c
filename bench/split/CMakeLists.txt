set(kernel_sources chains.cpp grids.cpp irregular.cpp)
tandem_add_program(split_bench main.cpp chain_tbb.cpp detector.cpp ${kernel_sources})
target_link_libraries(split_bench PRIVATE Tandem::haar benchmark::benchmark TBB::tbb)
target_compile_definitions(split_bench PRIVATE TANDEM_TEST_DATA="${TANDEM_TEST_DATA}")
tandem_compile_kernels(split_bench ${kernel_sources})
# A square root that need not set errno can be vectorised, as it is on the GPU.
target_compile_options(split_bench PRIVATE "$<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-fno-math-errno,-fno-math-errno>")
