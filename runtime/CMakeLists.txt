# These two are header-only, and private to this library.
find_package(Boost 1.71 CONFIG REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

tandem_add_library(runtime
  src/buffer.cpp
  src/event.cpp
  src/queue.cpp
  src/runtime.cpp
  src/submission.cpp
  src/zero_copy_resource.cpp
  src/engine/appends.cpp
  src/engine/check_records.cpp
  src/engine/checks.cpp
  src/engine/chunk_runner.cpp
  src/engine/cutting.cpp
  src/engine/dependencies.cpp
  src/engine/device_table.cpp
  src/engine/dispatcher.cpp
  src/engine/ending.cpp
  src/engine/engine.cpp
  src/engine/errands.cpp
  src/engine/executor.cpp
  src/engine/fusion.cpp
  src/engine/gate.cpp
  src/engine/intake.cpp
  src/engine/ledger.cpp
  src/engine/locality.cpp
  src/engine/planner.cpp
  src/engine/readiness.cpp
  src/engine/recorder.cpp
  src/engine/reductions.cpp
  src/engine/run.cpp
  src/engine/task.cpp
  src/engine/task_pool.cpp
  src/engine/trace.cpp
  src/engine/trains.cpp
  src/engine/waiting.cpp
  src/engine/wrapped_memory.cpp
  src/files/cost_model_file.cpp
  src/files/files.cpp
  src/files/json_reader.cpp
  src/files/workload.cpp
  src/graph/dot.cpp
  src/graph/host_fusion.cpp
  src/graph/recording.cpp
  src/graph/replay.cpp
  src/pipeline/flow.cpp
  src/pipeline/lineup.cpp
  src/pipeline/pipeline_core.cpp
  src/pipeline/stage_cut.cpp
  src/power/instruments.cpp
  src/power/monitor.cpp)
target_link_libraries(tandem_runtime
  PUBLIC tandem_queues tandem_devices tandem_memory tandem_scheduler
  PRIVATE "$<BUILD_INTERFACE:Boost::headers>" "$<BUILD_INTERFACE:nlohmann_json::nlohmann_json>")

# This is the target that programs link.
add_library(Tandem::tandem ALIAS tandem_runtime)
set_target_properties(tandem_runtime PROPERTIES EXPORT_NAME tandem)
