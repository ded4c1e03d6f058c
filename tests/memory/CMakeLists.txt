tandem_add_test(memory_test pool_test.cpp range_map_test.cpp traffic_test.cpp)
