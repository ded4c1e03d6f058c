if(NOT TANDEM_GPU_BACKEND STREQUAL "cuda")
  return()
endif()

tandem_can_use(has_cufft CUDA::cufft cufft.h "cufftDestroy(0)")
if(has_cufft)
  # A native body is host code, so fourier.cpp needs no GPU compiler.
  tandem_add_program(sample_fft_filter main.cpp fourier.cpp)
  tandem_compile_kernels(sample_fft_filter main.cpp)
  target_link_libraries(sample_fft_filter PRIVATE Tandem::tandem CUDA::cufft)
endif()
