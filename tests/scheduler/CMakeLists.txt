tandem_add_test(scheduler_test cost_model_test.cpp cut_search_test.cpp outlook_test.cpp policy_test.cpp roofline_test.cpp virtual_machine.cpp)
