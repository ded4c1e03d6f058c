# Picture files and drawing. No other part of the detector needs these libraries.
find_package(JPEG REQUIRED)
find_package(PNG 1.6.32 REQUIRED) # the first that reads the eXIf chunk

set(image_sources draw.cpp exif.cpp files.cpp formats.cpp image_file.cpp jpeg.cpp pixels.cpp png.cpp pnm.cpp)
list(TRANSFORM image_sources PREPEND "${CMAKE_CURRENT_LIST_DIR}/")
target_sources(tandem_haar PRIVATE ${image_sources})
target_link_libraries(tandem_haar PRIVATE JPEG::JPEG PNG::PNG)
