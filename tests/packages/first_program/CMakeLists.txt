add_executable(app ../saxpy/main.cpp)
target_link_libraries(app PRIVATE Tandem::tandem)
tandem_compile_kernels(app ../saxpy/main.cpp)
