# What the project's own targets have in common.

function(tandem_set_warnings target)
  set(host -Wall -Wextra -Wshadow)
  set(gpu -Xcompiler=-Wall,-Wextra)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # g++ 12 reports overlapping copies inside std::string's operator+ that are not there, and a read past the end in
    # each move of a boost::container::small_vector.
    list(APPEND host -Wno-restrict -Wno-stringop-overread)
  endif()
  if(TANDEM_WARNINGS_AS_ERRORS)
    list(APPEND host -Werror)
    list(APPEND gpu -Werror=all-warnings)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${host}>" "$<$<COMPILE_LANGUAGE:CUDA>:${gpu}>")
endfunction()

# Compiles the target's sources of each folder as one unit, which parses their headers once and inlines across them.
# So their private names must differ. A source with options of its own, or with SKIP_UNITY_BUILD_INCLUSION, stays apart.
function(tandem_join_sources target)
  if(NOT TANDEM_JOIN_SOURCES)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP "in_${name}")
  endforeach()
  # g++ takes an included source for a header, in which an unnamed namespace would be a mistake.
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>")
endfunction()

# tandem_add_library(<name> <source>...): the library of the current folder, as tandem_<name> and Tandem::<name>.
function(tandem_add_library name)
  set(target tandem_${name})
  add_library(${target} ${ARGN})
  add_library(Tandem::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target}
    PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>"
    PRIVATE src)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>")
  tandem_set_warnings(${target})
  tandem_join_sources(${target})
  # The source stays compatible between releases, but the binary interface does not.
  set_target_properties(${target} PROPERTIES SOVERSION ${PROJECT_VERSION})
  tandem_install(${target} EXPORT TandemTargets)
  set_property(GLOBAL APPEND PROPERTY TANDEM_INCLUDE_FOLDERS "${CMAKE_CURRENT_SOURCE_DIR}/include")
endfunction()

# tandem_install(<target> <option>...): so that it finds Tandem's shared libraries wherever the prefix is moved.
function(tandem_install target)
  if(BUILD_SHARED_LIBS)
    file(RELATIVE_PATH libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN" "$ORIGIN/${libraries}")
  endif()
  if(TANDEM_INSTALL)
    install(TARGETS ${target} ${ARGN})
  endif()
endfunction()

# tandem_add_program(<target> <source>...): a sample, test, benchmark or tool.
function(tandem_add_program target)
  add_executable(${target} ${ARGN})
  target_compile_features(${target} PRIVATE cxx_std_20)
  tandem_set_warnings(${target})
endfunction()

# tandem_host_options(<target> <option>...): for the host code of all its sources, whichever compiler they go through.
function(tandem_host_options target)
  foreach(option IN LISTS ARGN)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>${option}")
  endforeach()
endfunction()

# tandem_can_use(<result> <library> <header> <statement>): whether a program with that statement builds. An optional
# library's target does not tell: a package file or a runtime may be there without the headers, or the other way round.
function(tandem_can_use result library header statement)
  set(${result} OFF PARENT_SCOPE)
  if(NOT TARGET ${library})
    return()
  endif()
  # try_compile would stop at a folder that does not exist.
  get_property(folders TARGET ${library} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
  set(builds ON)
  foreach(folder IN LISTS folders)
    if(IS_ABSOLUTE "${folder}" AND NOT EXISTS "${folder}")
      set(builds OFF)
    endif()
  endforeach()
  if(builds)
    set(work "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/can_use")
    file(WRITE "${work}/main.cpp" "#include <${header}>\nint main() { ${statement}; }\n")
    try_compile(TANDEM_TRIAL_BUILDS "${work}" "${work}/main.cpp" LINK_LIBRARIES ${library} CXX_STANDARD 20)
    set(builds ${TANDEM_TRIAL_BUILDS})
  endif()
  if(NOT builds)
    message(STATUS "Tandem leaves out ${library}, since a program that includes ${header} does not build with it")
  endif()
  set(${result} ${builds} PARENT_SCOPE)
endfunction()
