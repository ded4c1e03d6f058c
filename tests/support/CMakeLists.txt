add_library(tandem_test_support STATIC devices.cpp test_data.cpp)
target_include_directories(tandem_test_support PUBLIC ..)
target_compile_definitions(tandem_test_support PRIVATE TANDEM_TEST_DATA="${TANDEM_TEST_DATA}")
target_link_libraries(tandem_test_support PUBLIC Tandem::tandem)
tandem_set_warnings(tandem_test_support)

add_library(stand_in_nvml MODULE stand_in_nvml.cpp)
target_compile_features(stand_in_nvml PRIVATE cxx_std_20)
tandem_set_warnings(stand_in_nvml)

# For the tests that include made_up_machine.hpp.
add_library(made_up_machine INTERFACE)
target_compile_definitions(made_up_machine INTERFACE TANDEM_STAND_IN_NVML="$<TARGET_FILE:stand_in_nvml>")
add_dependencies(made_up_machine stand_in_nvml)
