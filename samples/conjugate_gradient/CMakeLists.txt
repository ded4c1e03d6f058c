# The benchmark links the solver too.
add_library(conjugate_gradient STATIC solver.cpp sparse_matrix.cpp)
tandem_set_warnings(conjugate_gradient)
tandem_compile_kernels(conjugate_gradient solver.cpp)
target_include_directories(conjugate_gradient PUBLIC ..)
target_link_libraries(conjugate_gradient PUBLIC Tandem::algorithms)

tandem_add_program(sample_conjugate_gradient main.cpp)
target_link_libraries(sample_conjugate_gradient PRIVATE conjugate_gradient)
