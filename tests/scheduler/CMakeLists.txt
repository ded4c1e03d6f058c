tandem_add_test(scheduler_test cost_model_test.cpp cut_search_test.cpp split_test.cpp)
