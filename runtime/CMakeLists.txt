# It is header-only, and private to this library.
find_package(nlohmann_json 3.10 REQUIRED)

tandem_add_library(runtime
  src/buffer.cpp
  src/continuations.cpp
  src/ending.cpp
  src/event.cpp
  src/explanation.cpp
  src/instance.cpp
  src/new_buffer.cpp
  src/new_task.cpp
  src/queue.cpp
  src/runtime.cpp
  src/submission.cpp
  src/zero_copy_resource.cpp
  src/files/cost_model_file.cpp
  src/files/files.cpp
  src/files/json_reader.cpp
  src/files/workload.cpp
  src/graph/dot.cpp
  src/graph/parts.cpp
  src/graph/recording.cpp
  src/graph/replay.cpp
  src/pipeline/flow.cpp
  src/pipeline/lineup.cpp
  src/pipeline/pipeline_core.cpp
  src/pipeline/stage_cut.cpp
  src/power/instruments.cpp
  src/power/monitor.cpp
  src/records/recorder.cpp
  src/records/records.cpp
  src/records/trace.cpp)
target_link_libraries(tandem_runtime
  PUBLIC tandem_engine
  PRIVATE "$<BUILD_INTERFACE:nlohmann_json::nlohmann_json>")

# This is the target that programs link.
add_library(Tandem::tandem ALIAS tandem_runtime)
set_target_properties(tandem_runtime PROPERTIES EXPORT_NAME tandem)
