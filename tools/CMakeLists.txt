add_subdirectory(onnx-surgeon)
add_subdirectory(fuzz)
