add_dependencies(test_docs onnx-surgeon)
