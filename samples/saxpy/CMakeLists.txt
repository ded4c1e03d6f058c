cmake_minimum_required(VERSION 3.22)
project(Saxpy LANGUAGES CXX)

find_package(Tandem REQUIRED)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE Tandem::tandem)
tandem_compile_kernels(app main.cpp)           # adds GPU code; without this line the kernels run on the CPU
