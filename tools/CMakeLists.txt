add_subdirectory(onnx-surgeon)
