# The parent folder has found the rest of OpenCV.
find_library(OPENCV_IMGCODECS_LIBRARY opencv_imgcodecs REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)
include("${PROJECT_SOURCE_DIR}/cmake/TandemWebP.cmake")

tandem_add_test(images_test
  bad_file_test.cpp batch_test.cpp cut_file_test.cpp decode_test.cpp draw_test.cpp image_file_test.cpp pictures.cpp
  sample_files.cpp several_pictures_test.cpp)
target_include_directories(images_test SYSTEM PRIVATE "${OPENCV_INCLUDE_DIR}")
target_link_libraries(images_test
  PRIVATE Tandem::haar JPEG::JPEG PNG::PNG TIFF::TIFF TandemWebP::library
          "${OPENCV_IMGCODECS_LIBRARY}" "${OPENCV_IMGPROC_LIBRARY}" "${OPENCV_CORE_LIBRARY}")
target_compile_definitions(images_test
  PRIVATE TANDEM_SAMPLE_PHOTO="${PROJECT_SOURCE_DIR}/samples/data/grace_hopper.jpg")
