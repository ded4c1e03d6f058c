tandem_add_test(queues_test ring_test.cpp signal_test.cpp)
