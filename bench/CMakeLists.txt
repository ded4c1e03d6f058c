find_package(benchmark REQUIRED)

if(TANDEM_BUILD_HAAR)
  include(detector.cmake)
endif()
