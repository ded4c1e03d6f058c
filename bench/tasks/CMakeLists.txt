# A peer that is not installed reports as skipped.
tandem_add_program(tasks_bench main.cpp openmp.cpp starpu.cpp taskflow.cpp)
target_link_libraries(tasks_bench PRIVATE Tandem::tandem benchmark::benchmark_main TBB::tbb)

find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  target_link_libraries(tasks_bench PRIVATE OpenMP::OpenMP_CXX)
endif()

find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_search_module(STARPU QUIET IMPORTED_TARGET starpu-1.4 starpu-1.3)
endif()
if(STARPU_FOUND)
  target_link_libraries(tasks_bench PRIVATE PkgConfig::STARPU)
  target_compile_definitions(tasks_bench PRIVATE TANDEM_HAS_STARPU)
endif()

find_package(Taskflow QUIET)
if(Taskflow_FOUND)
  target_link_libraries(tasks_bench PRIVATE Taskflow::Taskflow)
  target_compile_definitions(tasks_bench PRIVATE TANDEM_HAS_TASKFLOW)
endif()
