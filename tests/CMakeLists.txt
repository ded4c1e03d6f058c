find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

add_subdirectory(support)

# tandem_add_test(<target> <source>...): a GoogleTest program, each of whose tests CTest runs with a time-out.
function(tandem_add_test target)
  tandem_add_program(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE tandem_test_support GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${target} NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 120 LABELS ${target})
endfunction()

add_subdirectory(queues)
add_subdirectory(devices)
add_subdirectory(memory)
add_subdirectory(scheduler)
add_subdirectory(runtime)
add_subdirectory(algorithms)
if(TANDEM_BUILD_HAAR)
  add_subdirectory(haar)
endif()
if(TANDEM_BUILD_CLI)
  add_subdirectory(cli)
endif()
