# The compiled parts of the Python package. pyproject.toml installs them into its folder.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 CONFIG REQUIRED)

find_path(TANDEM_DLPACK dlpack/dlpack.h DOC "The folder that holds dlpack/dlpack.h" REQUIRED)

pybind11_add_module(_core NO_EXTRAS
  src/any_buffer.cpp src/classifier.cpp src/closing.cpp src/dlpack.cpp src/kernels.cpp src/launch.cpp src/module.cpp)
tandem_compile_kernels(_core src/any_buffer.cpp)
target_include_directories(_core SYSTEM PRIVATE "${TANDEM_DLPACK}")
tandem_set_warnings(_core)
target_link_libraries(_core PRIVATE Tandem::algorithms Tandem::haar Tandem::jit)
# Another module may hold another version of the libraries that are linked in, the GPU's runtime above all.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
install(TARGETS _core LIBRARY DESTINATION . COMPONENT python)

find_path(TANDEM_MODELS haarcascades/haarcascade_frontalface_default.xml
  PATHS ENV CONDA_PREFIX /usr/local /usr PATH_SUFFIXES share/opencv4 share/opencv
  DOC "The folder that holds OpenCV's haarcascades and lbpcascades")
if(NOT TANDEM_MODELS)
  message(FATAL_ERROR "OpenCV's models were not found; install opencv-data, or set TANDEM_MODELS")
endif()
install(DIRECTORY "${TANDEM_MODELS}/haarcascades/" DESTINATION data COMPONENT python)
install(DIRECTORY "${TANDEM_MODELS}/lbpcascades/" DESTINATION data COMPONENT python OPTIONAL)

# Most models carry a licence in a comment. The others are under OpenCV's.
find_file(TANDEM_MODELS_LICENCE NAMES copyright LICENSE NO_DEFAULT_PATH
  PATHS "${TANDEM_MODELS}/../doc/opencv-data" "${TANDEM_MODELS}" "${TANDEM_MODELS}/.."
  DOC "OpenCV's licence")
if(NOT TANDEM_MODELS_LICENCE)
  message(FATAL_ERROR "The licence of OpenCV's models was not found; set TANDEM_MODELS_LICENCE to OpenCV's LICENSE")
endif()
install(FILES "${TANDEM_MODELS_LICENCE}" DESTINATION data RENAME LICENCES COMPONENT python)
