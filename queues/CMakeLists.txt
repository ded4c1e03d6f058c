find_package(Threads REQUIRED)

tandem_add_library(queues src/backoff.cpp src/doorbell.cpp src/failure.cpp src/forks.cpp src/grid.cpp src/region.cpp src/ring.cpp src/signal.cpp)
target_link_libraries(tandem_queues PUBLIC Threads::Threads)
