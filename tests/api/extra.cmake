foreach(example deploy insert_node replace_pattern cut_subgraph)
  add_executable(example_${example} ${PROJECT_SOURCE_DIR}/docs/examples/${example}.cpp)
  target_link_libraries(example_${example} PRIVATE onnx_surgeon::onnx_surgeon ${plugins})
  add_dependencies(test_api example_${example})
endforeach()
add_dependencies(test_api onnx-surgeon)
target_compile_definitions(test_api PRIVATE NM="${CMAKE_NM}")
# Nothing calls the frozen uses, and the linker must resolve them all the same.
target_link_options(test_api PRIVATE LINKER:--no-gc-sections)
