# tandem_embed_files(<function> <file>...): writes <function>.cpp, which defines that function of platform/shipped.hpp.
function(tandem_embed_files function)
  set(entries "")
  foreach(file IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    get_filename_component(name "${file}" NAME_WE)
    file(SIZE "${file}" size)
    file(READ "${file}" digits HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${digits}")
    string(APPEND entries "        {\"${name}\", {\"${bytes}\", ${size}}},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${function}.cpp @ONLY CONTENT [[
#include "platform/shipped.hpp"

std::span<const tandem::lab::ShippedFile> tandem::lab::@function@() {
    static constexpr ShippedFile files[] = {
@entries@    };
    return files;
}
]])
endfunction()
