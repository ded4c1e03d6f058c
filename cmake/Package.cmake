# What find_package(Tandem) finds after `cmake --install`.
include(CMakePackageConfigHelpers)

get_property(include_folders GLOBAL PROPERTY TANDEM_INCLUDE_FOLDERS)
install(CODE "set(tandem_include_folders [[${include_folders}]])
              set(tandem_header_destination [[${CMAKE_INSTALL_INCLUDEDIR}]])")
install(SCRIPT cmake/InstallHeaders.cmake)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/Tandem")
configure_package_config_file(cmake/TandemConfig.cmake.in TandemConfig.cmake INSTALL_DESTINATION "${package_folder}"
  PATH_VARS CMAKE_INSTALL_INCLUDEDIR NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(TandemConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT TandemTargets NAMESPACE Tandem:: DESTINATION "${package_folder}")
install(FILES
  "${PROJECT_BINARY_DIR}/TandemConfig.cmake"
  "${PROJECT_BINARY_DIR}/TandemConfigVersion.cmake"
  cmake/gpu_probe.cu
  cmake/hip_launcher.sh
  cmake/TandemArchitectures.cmake
  cmake/TandemHip.cmake
  cmake/TandemKernels.cmake
  cmake/TandemWebP.cmake
  DESTINATION "${package_folder}")
