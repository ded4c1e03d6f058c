tandem_add_library(memory
  src/allocator.cpp
  src/copying.cpp
  src/footprint_rule.cpp
  src/memory.cpp
  src/pool.cpp
  src/storage.cpp
  src/transfer_log.cpp
  src/transfers.cpp
  src/windows.cpp)
target_link_libraries(tandem_memory PUBLIC tandem_devices)
