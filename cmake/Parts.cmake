# Checks that the chosen parts go together, and finds MPI for those that can use it.

function(_tandem_part_needs part)
  foreach(other IN LISTS ARGN)
    if(TANDEM_BUILD_${part} AND NOT TANDEM_BUILD_${other})
      message(FATAL_ERROR "TANDEM_BUILD_${part} needs TANDEM_BUILD_${other}")
    endif()
  endforeach()
endfunction()

if(NOT TANDEM_BUILD_HAAR)
  set(TANDEM_BUILD_PICTURE_FILES OFF)
endif()
_tandem_part_needs(CLI HAAR PICTURE_FILES LAB)
_tandem_part_needs(PYTHON CLI)

if(TANDEM_MPI AND (TANDEM_BUILD_CLI OR TANDEM_BUILD_SAMPLES))
  set(MPI_CXX_SKIP_MPICXX ON)
  if(TANDEM_MPI STREQUAL "auto")
    find_package(MPI QUIET COMPONENTS CXX)
  else()
    find_package(MPI REQUIRED COMPONENTS CXX)
  endif()
endif()
