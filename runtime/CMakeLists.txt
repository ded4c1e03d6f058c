# Boost.Lockfree is header-only, and private to this library.
find_package(Boost 1.71 CONFIG REQUIRED)

tandem_add_library(runtime
  src/buffer.cpp
  src/event.cpp
  src/queue.cpp
  src/runtime.cpp
  src/submission.cpp
  src/engine/appends.cpp
  src/engine/chunk_runner.cpp
  src/engine/dependencies.cpp
  src/engine/device_table.cpp
  src/engine/dispatcher.cpp
  src/engine/engine.cpp
  src/engine/executor.cpp
  src/engine/gate.cpp
  src/engine/intake.cpp
  src/engine/planner.cpp
  src/engine/task.cpp
  src/engine/waiting.cpp
  src/pipeline/flow.cpp
  src/pipeline/lineup.cpp
  src/pipeline/pipeline_core.cpp
  src/pipeline/stage_cut.cpp)
target_link_libraries(tandem_runtime
  PUBLIC tandem_queues tandem_devices tandem_memory tandem_scheduler
  PRIVATE "$<BUILD_INTERFACE:Boost::headers>")

# This is the target that programs link.
add_library(Tandem::tandem ALIAS tandem_runtime)
set_target_properties(tandem_runtime PROPERTIES EXPORT_NAME tandem)
