tandem_add_test(pipeline_test
  blocking_test.cpp
  device_stage_test.cpp
  kernels.cpp
  stage_cut_test.cpp
  stream_test.cpp)
tandem_compile_kernels(pipeline_test kernels.cpp)

if(TANDEM_BUILD_SAMPLES)
  add_test(NAME Sample.PipelinePrintsTheChangedFrames COMMAND sample_pipeline)
  set_tests_properties(Sample.PipelinePrintsTheChangedFrames PROPERTIES TIMEOUT 120
    PASS_REGULAR_EXPRESSION "^frame 0: brightness 0\nframe 4: brightness 20\nframe 6: no signal\nframe 8: brightness 40\n$")
endif()
