find_package(pugixml CONFIG REQUIRED)

add_library(parsers STATIC parsers.cpp ../haar/models.cpp)
tandem_set_warnings(parsers)
target_include_directories(parsers PRIVATE "${PROJECT_SOURCE_DIR}/haar/src")
target_link_libraries(parsers PUBLIC tandem_test_support PRIVATE Tandem::haar Tandem::lab pugixml::pugixml)

tandem_add_test(parser_test parser_test.cpp)
target_link_libraries(parser_test PRIVATE parsers)

# Only scripts/fuzz builds this, with clang.
tandem_add_program(fuzzer EXCLUDE_FROM_ALL fuzzer.cpp)
target_link_libraries(fuzzer PRIVATE parsers)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
