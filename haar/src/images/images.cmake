# Picture files and drawing. No other part of the detector needs these libraries.
find_package(JPEG REQUIRED)
find_package(PNG 1.6.32 REQUIRED) # the first that reads the eXIf chunk
find_package(TIFF 4.5 REQUIRED) # the first with error handlers that are not global
include("${PROJECT_SOURCE_DIR}/cmake/TandemWebP.cmake")
if(NOT TARGET TandemWebP::library)
  message(FATAL_ERROR "libwebp and its headers were not found; Debian has them in libwebp-dev")
endif()

set(image_sources
  bmp.cpp draw.cpp exif.cpp files.cpp formats.cpp image_file.cpp jpeg.cpp jpeg_length.cpp photo_parts.cpp
  picture_reader.cpp pixels.cpp png.cpp pnm.cpp tiff.cpp webp.cpp y4m.cpp)
list(TRANSFORM image_sources PREPEND "${CMAKE_CURRENT_LIST_DIR}/")
target_sources(tandem_haar PRIVATE ${image_sources})
target_link_libraries(tandem_haar PRIVATE JPEG::JPEG PNG::PNG TIFF::TIFF TandemWebP::library)

# Folders and video as one pipeline.
target_sources(tandem_haar PRIVATE src/batch/batch_detector.cpp src/batch/inputs.cpp src/batch/job_reader.cpp)
