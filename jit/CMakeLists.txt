tandem_add_library(jit
  src/code.cpp
  src/code_cache.cpp
  src/entries.cpp
  src/gpu_compiler.cpp
  src/host_compiler.cpp
  src/program.cpp
  src/source_kernel.cpp)
target_link_libraries(tandem_jit PUBLIC Tandem::tandem PRIVATE ${CMAKE_DL_LIBS})

foreach(part IN ITEMS kernel cpu gpu)
  file(READ prelude/${part}.inl ${part}_prelude)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS prelude/${part}.inl)
endforeach()
configure_file(src/build_facts.hpp.in build_facts.hpp @ONLY)
target_include_directories(tandem_jit PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
