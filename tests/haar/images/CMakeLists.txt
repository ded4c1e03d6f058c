# The parent folder has found the rest of OpenCV.
find_library(OPENCV_IMGCODECS_LIBRARY opencv_imgcodecs REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)

tandem_add_test(images_test
  bad_file_test.cpp decode_test.cpp draw_test.cpp image_file_test.cpp pictures.cpp sample_files.cpp)
target_include_directories(images_test SYSTEM PRIVATE "${OPENCV_INCLUDE_DIR}")
target_link_libraries(images_test
  PRIVATE Tandem::haar JPEG::JPEG PNG::PNG "${OPENCV_IMGCODECS_LIBRARY}" "${OPENCV_CORE_LIBRARY}")
target_compile_definitions(images_test
  PRIVATE TANDEM_SAMPLE_PHOTO="${PROJECT_SOURCE_DIR}/samples/data/grace_hopper.jpg")
