# Always a shared library, which other languages can load, and whose users need no C++ linker.
add_library(tandem_c SHARED
  src/arguments.cpp src/buffers.cpp src/calls.cpp src/function_kernel.cpp src/runtime.cpp src/tasks.cpp)
add_library(Tandem::c ALIAS tandem_c)
set_target_properties(tandem_c PROPERTIES EXPORT_NAME c SOVERSION 1)
target_include_directories(tandem_c
  PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(tandem_c PRIVATE Tandem::jit)
target_link_options(tandem_c PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
tandem_set_warnings(tandem_c)
tandem_join_sources(tandem_c)
tandem_install(tandem_c EXPORT TandemTargets)

if(TANDEM_INSTALL)
  file(RELATIVE_PATH headers_from_pc "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  configure_file(tandem.pc.in tandem.pc @ONLY)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/tandem.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
  install(DIRECTORY include/tandem DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
endif()
