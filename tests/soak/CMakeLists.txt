tandem_add_program(soak main.cpp kernel.cpp)
tandem_compile_kernels(soak kernel.cpp)
target_link_libraries(soak PRIVATE tandem_test_support)

add_test(NAME Soak.LosesAndRepeatsNoPacket COMMAND soak 300000 cpu,emulated)
set_tests_properties(Soak.LosesAndRepeatsNoPacket PROPERTIES TIMEOUT 300 LABELS soak)
