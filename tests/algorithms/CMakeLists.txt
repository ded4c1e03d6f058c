# calls.cpp has the calls that get GPU code, so that the GPU compiler never sees GoogleTest.
tandem_add_test(algorithms_test calls.cpp property_test.cpp usage_test.cpp)
tandem_compile_kernels(algorithms_test calls.cpp)
# It instantiates many kernels and runs them on little data, so optimising it would only cost time.
set_source_files_properties(usage_test.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(algorithms_test PRIVATE Tandem::algorithms)

# Each sample checks its own result.
foreach(sample IN ITEMS conjugate_gradient fft_filter)
  if(TARGET sample_${sample})
    add_test(NAME Sample.${sample} COMMAND sample_${sample})
    set_tests_properties(Sample.${sample} PROPERTIES TIMEOUT 120)
  endif()
endforeach()
