tandem_add_library(haar src/image.cpp)
target_link_libraries(tandem_haar PUBLIC Tandem::runtime)

include(src/images/images.cmake OPTIONAL)
