if(TANDEM_BUILD_SAMPLES)
  find_package(CLI11 2.1 REQUIRED)

  set(kernel_sources algorithms.cpp compute_bound.cpp held_out.cpp host_driven.cpp image_chain.cpp memory_bound.cpp)
  tandem_add_program(programs_bench main.cpp measure.cpp report.cpp samples.cpp ${kernel_sources})
  tandem_compile_kernels(programs_bench ${kernel_sources})
  target_link_libraries(programs_bench PRIVATE
    conjugate_gradient graph_search heat k_means Tandem::algorithms CLI11::CLI11)
endif()
