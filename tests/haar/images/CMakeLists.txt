# The parent folder has found the rest of OpenCV.
find_library(OPENCV_IMGCODECS_LIBRARY opencv_imgcodecs REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)
include("${PROJECT_SOURCE_DIR}/cmake/TandemWebP.cmake")

add_library(sample_pictures STATIC pictures.cpp sample_files.cpp)
tandem_set_warnings(sample_pictures)
target_include_directories(sample_pictures SYSTEM PUBLIC "${OPENCV_INCLUDE_DIR}")
target_link_libraries(sample_pictures
  PUBLIC tandem_test_support GTest::gmock Tandem::haar JPEG::JPEG PNG::PNG TIFF::TIFF TandemWebP::library
         "${OPENCV_IMGCODECS_LIBRARY}" "${OPENCV_IMGPROC_LIBRARY}" "${OPENCV_CORE_LIBRARY}")
target_compile_definitions(sample_pictures
  PUBLIC TANDEM_SAMPLE_PHOTO="${PROJECT_SOURCE_DIR}/samples/data/grace_hopper.jpg")

tandem_add_test(images_test
  bad_file_test.cpp batch_test.cpp cut_file_test.cpp decode_test.cpp draw_test.cpp image_file_test.cpp
  offload_test.cpp several_pictures_test.cpp)
target_link_libraries(images_test PRIVATE sample_pictures)

tandem_add_test(absent_codecs_test absent_codecs_test.cpp)
target_link_libraries(absent_codecs_test PRIVATE Tandem::haar)
foreach(codec IN ITEMS FFMPEG HEIF OPENJPEG)
  target_compile_definitions(absent_codecs_test PRIVATE HAS_${codec}=$<IF:$<BOOL:${TANDEM_HAS_${codec}}>,true,false>)
endforeach()

if(TANDEM_HAS_FFMPEG AND TANDEM_HAS_HEIF AND TANDEM_HAS_OPENJPEG)
  tandem_add_test(codecs_test camera_test.cpp more_formats_test.cpp video_writer_test.cpp)
  find_library(HEIF_LIBRARY heif REQUIRED)
  target_link_libraries(codecs_test PRIVATE sample_pictures "${HEIF_LIBRARY}")
  # For its `ioctl`.
  set_target_properties(codecs_test PROPERTIES ENABLE_EXPORTS ON)

  # Apart, as a program that has loaded FFmpeg by itself.
  find_library(OPENCV_VIDEOIO_LIBRARY opencv_videoio REQUIRED)
  tandem_add_test(video_test video_test.cpp)
  target_link_libraries(video_test PRIVATE sample_pictures "${OPENCV_VIDEOIO_LIBRARY}")
endif()
