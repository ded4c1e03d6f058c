tandem_add_test(jit_test compilers_test.cpp source_kernel_test.cpp)
target_link_libraries(jit_test PRIVATE Tandem::jit)
target_compile_definitions(jit_test PRIVATE
  TANDEM_TEST_ARCHITECTURE="$<IF:$<STREQUAL:${TANDEM_KERNEL_COMPILER},hipcc>,gfx90a,sm_90>")
