# A user's project. scripts/test-packages builds it outside the checkout, beside copies of the samples that it names.
cmake_minimum_required(VERSION 3.22)
project(User LANGUAGES CXX)

if(TANDEM_URL)
  include(FetchContent)
  set(TANDEM_BUILD_HAAR ON)
  set(TANDEM_BUILD_PICTURE_FILES ON)
  FetchContent_Declare(Tandem GIT_REPOSITORY "${TANDEM_URL}" GIT_TAG "${TANDEM_TAG}")
  FetchContent_MakeAvailable(Tandem)
elseif(TANDEM_FOLDER)
  add_subdirectory("${TANDEM_FOLDER}" tandem)
else()
  find_package(Tandem REQUIRED COMPONENTS haar lab)
endif()

# It must link although this folder has no GPU language.
if(TANDEM_BUILD_PICTURE_FILES OR NOT TANDEM_FOLDER)
  add_executable(faces faces/main.cpp)
  target_link_libraries(faces PRIVATE Tandem::haar)
endif()

add_subdirectory(first_program)

if(TARGET Tandem::lab)
  add_executable(experiment own_experiment/main.cpp)
  target_link_libraries(experiment PRIVATE Tandem::lab)
endif()
