find_package(hwy 1.0 CONFIG REQUIRED)
find_package(pugixml CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

tandem_add_library(haar
  src/boxes.cpp
  src/cascade.cpp
  src/cpu/gray_rows.cpp
  src/cpu/simd_search.cpp
  src/cpu/stream_copy.cpp
  src/detector.cpp
  src/dispatch_finish.cpp
  src/dispatch_gray.cpp
  src/dispatch_search.cpp
  src/equalize.cpp
  src/group_boxes.cpp
  src/grouping.cpp
  src/groups.cpp
  src/image.cpp
  src/model/narrow_sums.cpp
  src/model/quick_model.cpp
  src/model/read_model.cpp
  src/model/stump_batches.cpp
  src/model/xml_values.cpp
  src/plan/plan.cpp
  src/plan/pyramid.cpp
  src/searchers.cpp
  src/weighing.cpp
  src/workspace.cpp)
tandem_compile_kernels(tandem_haar src/dispatch_search.cpp src/weighing.cpp)
# Highway includes these once for each instruction set.
set_source_files_properties(src/cpu/gray_rows.cpp src/cpu/simd_search.cpp src/cpu/stream_copy.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(tandem_haar PUBLIC Tandem::runtime PRIVATE hwy::hwy pugixml::pugixml ZLIB::ZLIB)

# Nothing reads errno after rounding, so that takes one instruction, not a call.
target_compile_options(tandem_haar PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno>")

# A fused multiply-add rounds once where OpenCV rounds twice, which would change boxes.
tandem_host_options(tandem_haar -ffp-contract=off) # hipcc applies it to the GPU too
target_compile_options(tandem_haar PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>")

if(TANDEM_BUILD_PICTURE_FILES)
  include(src/images/images.cmake)
endif()
