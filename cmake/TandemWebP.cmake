# Defines TandemWebP::library if libwebp is installed. CMake has no module for it, and Debian 12 ships no package file.
find_path(TANDEM_WEBP_INCLUDE_DIR webp/decode.h)
find_library(TANDEM_WEBP_LIBRARY webp)
find_library(TANDEM_WEBP_DEMUX_LIBRARY webpdemux)
mark_as_advanced(TANDEM_WEBP_INCLUDE_DIR TANDEM_WEBP_LIBRARY TANDEM_WEBP_DEMUX_LIBRARY)

if(TANDEM_WEBP_INCLUDE_DIR AND TANDEM_WEBP_LIBRARY AND TANDEM_WEBP_DEMUX_LIBRARY AND NOT TARGET TandemWebP::library)
  add_library(TandemWebP::library UNKNOWN IMPORTED)
  set_target_properties(TandemWebP::library PROPERTIES
    IMPORTED_LOCATION "${TANDEM_WEBP_DEMUX_LIBRARY}"
    INTERFACE_LINK_LIBRARIES "${TANDEM_WEBP_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${TANDEM_WEBP_INCLUDE_DIR}")
endif()
