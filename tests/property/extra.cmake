find_library(ONNXRUNTIME_LIBRARY onnxruntime REQUIRED)
target_link_libraries(test_property PRIVATE ${ONNXRUNTIME_LIBRARY})
