tandem_add_test(c_test interface_test.cpp)
target_link_libraries(c_test PRIVATE Tandem::c)
