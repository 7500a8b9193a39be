# The reader is private to the library, so the test links a copy of it.
target_include_directories(test_yaml PRIVATE ${PROJECT_BINARY_DIR}/rooms/yaml)
target_link_libraries(test_yaml PRIVATE surgeon_yaml yaml-cpp::yaml-cpp)
