# OpenCV's detector behind Tandem's types: the oracle of the tests and the peer of the benchmark.
include_guard(GLOBAL)

# OpenCV's CMake package comes only with all its modules, so the libraries are looked up directly. The shared
# objdetect would bring a hundred other libraries with it, which a static one leaves out.
find_path(OPENCV_INCLUDE_DIR opencv2/objdetect.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(OPENCV_OBJDETECT_LIBRARY NAMES libopencv_objdetect.a opencv_objdetect REQUIRED)
find_library(OPENCV_IMGPROC_LIBRARY opencv_imgproc REQUIRED)
find_library(OPENCV_CORE_LIBRARY opencv_core REQUIRED)
find_path(OPENCV_CASCADE_DIR haarcascade_frontalface_default.xml
  PATHS ${CMAKE_PREFIX_PATH} ${CMAKE_SYSTEM_PREFIX_PATH} PATH_SUFFIXES share/opencv4/haarcascades REQUIRED)

add_library(opencv_detector STATIC "${CMAKE_CURRENT_LIST_DIR}/opencv_detector.cpp")
tandem_set_warnings(opencv_detector)
target_include_directories(opencv_detector PUBLIC "${CMAKE_CURRENT_LIST_DIR}")
target_include_directories(opencv_detector SYSTEM PRIVATE "${OPENCV_INCLUDE_DIR}")
target_compile_definitions(opencv_detector PRIVATE OPENCV_CASCADE_DIR="${OPENCV_CASCADE_DIR}")
target_link_libraries(opencv_detector
  PUBLIC Tandem::haar
  PRIVATE "${OPENCV_OBJDETECT_LIBRARY}" "${OPENCV_IMGPROC_LIBRARY}" "${OPENCV_CORE_LIBRARY}")
