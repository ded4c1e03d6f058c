tandem_add_program(folder_bench folder_bench.cpp)
target_link_libraries(folder_bench PRIVATE Tandem::haar)
# For two helpers that are only headers.
target_include_directories(folder_bench PRIVATE "${PROJECT_SOURCE_DIR}/tests")
