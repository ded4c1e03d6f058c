find_package(benchmark REQUIRED)
find_package(TBB REQUIRED)

tandem_add_program(dispatch_bench dispatch_bench.cpp dispatch_kernels.cpp)
target_link_libraries(dispatch_bench PRIVATE Tandem::tandem benchmark::benchmark_main TBB::tbb)
tandem_compile_kernels(dispatch_bench dispatch_kernels.cpp)

foreach(name IN ITEMS checks_bench scaling_bench)
  tandem_add_program(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE Tandem::tandem)
  tandem_compile_kernels(${name} ${name}.cpp)
endforeach()

add_subdirectory(algorithms)
add_subdirectory(conjugate_gradient)
add_subdirectory(mandelbrot)
add_subdirectory(tasks)

if(TANDEM_BUILD_LAB)
  tandem_add_program(planner_bench planner/main.cpp)
  target_link_libraries(planner_bench PRIVATE Tandem::lab)
endif()

if(TANDEM_BUILD_PICTURE_FILES)
  include(detector.cmake)
  include(folder.cmake)
  add_subdirectory(split)
endif()
