find_package(TBB REQUIRED)

tandem_add_library(tasks
  src/agenda.cpp
  src/arena.cpp
  src/blockage.cpp
  src/gate.cpp
  src/history.cpp
  src/intake.cpp
  src/job_board.cpp
  src/linking.cpp
  src/poller.cpp
  src/ready_lists.cpp
  src/recruiter.cpp
  src/task.cpp
  src/task_graph.cpp
  src/task_map.cpp
  src/task_pool.cpp
  src/task_queue.cpp
  src/task_set.cpp
  src/waiting.cpp
  src/watchers.cpp
  src/worker_arena.cpp
  src/workers.cpp)
target_link_libraries(tandem_tasks PUBLIC tandem_memory PRIVATE TBB::tbb)
set_source_files_properties(src/worker_arena.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
