tandem_add_library(scheduler src/cost_model.cpp src/cut_search.cpp src/policy.cpp src/split.cpp)
target_link_libraries(tandem_scheduler PUBLIC tandem_devices)
