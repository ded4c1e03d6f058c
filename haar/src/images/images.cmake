# Picture files and drawing. No other part of the detector needs these libraries.
find_package(JPEG REQUIRED)
find_package(PNG 1.6.32 REQUIRED) # the first that reads the eXIf chunk
find_package(TIFF 4.5 REQUIRED) # the first with error handlers that are not global
include("${PROJECT_SOURCE_DIR}/cmake/TandemWebP.cmake")
if(NOT TARGET TandemWebP::library)
  message(FATAL_ERROR "libwebp and its headers were not found; Debian has them in libwebp-dev")
endif()

set(image_sources
  absent_codecs.cpp bmp.cpp draw.cpp exif.cpp files.cpp formats.cpp image_file.cpp jpeg.cpp jpeg_length.cpp
  optional_codecs.cpp photo_parts.cpp picture_reader.cpp pixels.cpp png.cpp pnm.cpp tiff.cpp webp.cpp)
list(TRANSFORM image_sources PREPEND "${CMAKE_CURRENT_LIST_DIR}/")
target_sources(tandem_haar PRIVATE ${image_sources})
target_link_libraries(tandem_haar PRIVATE JPEG::JPEG PNG::PNG TIFF::TIFF TandemWebP::library ${CMAKE_DL_LIBS})
target_sources(tandem_haar PRIVATE src/video/video_writer.cpp)

# tandem_optional_codec(<name> HEADERS <header>... SOURCES <source>...): its library is loaded at run time, so building
# takes only the headers. Sets TANDEM_HAS_<name>, here and for the compiler.
function(tandem_optional_codec name)
  cmake_parse_arguments(PARSE_ARGV 1 codec "" "" "HEADERS;SOURCES")
  set(TANDEM_${name} auto CACHE STRING "Whether the detector reads files with ${name}: auto, ON or OFF")
  set(has ${TANDEM_${name}})
  set(folders "")
  foreach(header IN LISTS codec_HEADERS)
    string(MAKE_C_IDENTIFIER "TANDEM_FOLDER_OF_${header}" folder)
    find_path(${folder} ${header} PATH_SUFFIXES ffmpeg openjpeg-2.5)
    mark_as_advanced(${folder})
    list(APPEND folders "${${folder}}")
    if(has AND NOT ${folder})
      if(NOT has STREQUAL "auto")
        message(FATAL_ERROR "TANDEM_${name} is on, but ${header} was not found")
      endif()
      set(has OFF)
    endif()
  endforeach()
  if(has)
    set(has ON)
    target_sources(tandem_haar PRIVATE ${codec_SOURCES})
    target_include_directories(tandem_haar SYSTEM PRIVATE ${folders})
  endif()
  set_property(SOURCE src/images/absent_codecs.cpp APPEND PROPERTY COMPILE_DEFINITIONS TANDEM_HAS_${name}=$<BOOL:${has}>)
  set(TANDEM_HAS_${name} ${has} CACHE INTERNAL "")
  message(STATUS "Tandem uses ${name}: ${has}")
endfunction()

tandem_optional_codec(FFMPEG
  HEADERS libavcodec/avcodec.h libavformat/avformat.h libswscale/swscale.h
  SOURCES src/video/conversion.cpp src/video/decoder.cpp src/video/demuxer.cpp src/video/encoder.cpp src/video/ffmpeg.cpp
          src/video/landmarks.cpp src/video/packet_chain.cpp src/video/suspicion.cpp)
tandem_optional_codec(HEIF HEADERS libheif/heif.h SOURCES src/images/heif.cpp)
tandem_optional_codec(OPENJPEG HEADERS openjpeg.h SOURCES src/images/jpeg2000.cpp)

# Folders and video as one pipeline.
target_sources(tandem_haar PRIVATE src/batch/batch_detector.cpp src/batch/inputs.cpp src/batch/job_reader.cpp)

# JPEGs on a GPU's engines.
target_sources(tandem_haar PRIVATE src/offload/huffman_scan.cpp src/offload/jpeg_group.cpp src/offload/jpeg_offload.cpp
  src/offload/plain_jpeg.cpp src/offload/planes.cpp)
tandem_compile_kernels(tandem_haar src/offload/planes.cpp)
