tandem_add_program(mandelbrot_bench main.cpp kernels.cpp)
tandem_compile_kernels(mandelbrot_bench kernels.cpp)

# Dynamic parallelism needs relocatable device code, which the other contestants are spared.
add_library(mandelbrot_nested STATIC nested.cpp)
tandem_set_warnings(mandelbrot_nested)
tandem_compile_kernels(mandelbrot_nested nested.cpp)
set_target_properties(mandelbrot_nested PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON)
target_include_directories(mandelbrot_nested PUBLIC "${PROJECT_SOURCE_DIR}/samples")
target_link_libraries(mandelbrot_nested PUBLIC Tandem::tandem)

target_link_libraries(mandelbrot_bench PRIVATE mandelbrot_nested benchmark::benchmark_main)
