include("${PROJECT_SOURCE_DIR}/tests/haar/opencv_detector.cmake")

tandem_add_program(detector_bench detector_bench.cpp)
target_link_libraries(detector_bench PRIVATE opencv_detector benchmark::benchmark)
target_compile_definitions(detector_bench PRIVATE TANDEM_TEST_DATA="${TANDEM_TEST_DATA}")
