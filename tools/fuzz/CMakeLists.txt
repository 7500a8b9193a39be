surgeon_glob(sources .)
add_executable(onnx-surgeon-fuzz ${sources})
target_link_libraries(onnx-surgeon-fuzz PRIVATE onnx_surgeon onnx_surgeon::preproc surgeon_common)
add_dependencies(onnx-surgeon-fuzz onnx_surgeon_add_nms onnx_surgeon_onnx_runtime)

# Other builds only list the sources, for clang-tidy: they have no libFuzzer to supply main.
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  target_link_options(onnx-surgeon-fuzz PRIVATE -fsanitize=fuzzer)
else()
  set_target_properties(onnx-surgeon-fuzz PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
