# Every C++ example in the docs must compile.
file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/*.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
add_custom_command(OUTPUT examples.cpp
  COMMAND "${CMAKE_COMMAND}" "-DPAGES=${pages}" -P "${CMAKE_CURRENT_SOURCE_DIR}/extract.cmake"
  DEPENDS extract.cmake ${pages} VERBATIM)

add_library(doc_examples OBJECT examples.cpp)
target_include_directories(doc_examples PRIVATE .)
target_link_libraries(doc_examples PRIVATE Tandem::algorithms Tandem::haar Tandem::lab)
target_compile_options(doc_examples PRIVATE -O0 -w)
