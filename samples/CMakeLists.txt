# saxpy/ is also a project of its own, which builds against an installed Tandem.
tandem_add_program(sample_saxpy saxpy/main.cpp)
target_link_libraries(sample_saxpy PRIVATE Tandem::tandem)
tandem_compile_kernels(sample_saxpy saxpy/main.cpp)

tandem_add_program(sample_pipeline pipeline/main.cpp)
target_link_libraries(sample_pipeline PRIVATE Tandem::tandem)
tandem_compile_kernels(sample_pipeline pipeline/main.cpp)

add_subdirectory(conjugate_gradient)
add_subdirectory(fft_filter)
add_subdirectory(halo_exchange)

find_package(PNG QUIET)
tandem_can_use(has_png PNG::PNG png.h "png_access_version_number()")
if(has_png)
  tandem_add_program(sample_mandelbrot mandelbrot/main.cpp)
  target_link_libraries(sample_mandelbrot PRIVATE Tandem::tandem PNG::PNG)
  tandem_compile_kernels(sample_mandelbrot mandelbrot/main.cpp)
endif()

if(TANDEM_BUILD_PICTURE_FILES)
  tandem_add_program(sample_faces faces/main.cpp)
  target_link_libraries(sample_faces PRIVATE Tandem::haar)
endif()

if(TANDEM_BUILD_LAB)
  tandem_add_program(sample_own_experiment own_experiment/main.cpp)
  target_link_libraries(sample_own_experiment PRIVATE Tandem::lab)
  tandem_compile_kernels(sample_own_experiment own_experiment/main.cpp)
endif()
