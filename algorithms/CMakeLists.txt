tandem_add_library(algorithms src/checks.cpp src/destinations.cpp src/mask.cpp src/sort_numbers.cpp src/tiles.cpp)
target_link_libraries(tandem_algorithms PUBLIC Tandem::tandem)
