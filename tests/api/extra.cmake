foreach(example deploy insert_node replace_pattern cut_subgraph)
  add_executable(example_${example} ${PROJECT_SOURCE_DIR}/docs/examples/${example}.cpp)
  target_link_libraries(example_${example} PRIVATE onnx_surgeon::onnx_surgeon ${plugins})
  add_dependencies(test_api example_${example})
endforeach()
add_dependencies(test_api onnx-surgeon)

# A user's own ModelProto, which must be able to live in one process with ours.
set(users_proto ${CMAKE_CURRENT_BINARY_DIR}/users_proto)
file(MAKE_DIRECTORY ${users_proto})
add_custom_command(OUTPUT ${users_proto}/onnx/onnx-ml.pb.cc ${users_proto}/onnx/onnx-ml.pb.h
  COMMAND ${ONNX_CUSTOM_PROTOC_EXECUTABLE} -I${onnx_source}
    --cpp_out=${users_proto} onnx/onnx-ml.proto)
add_library(users_proto STATIC ${users_proto}/onnx/onnx-ml.pb.cc)
set_target_properties(users_proto PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(users_proto SYSTEM PUBLIC ${users_proto})
target_link_libraries(users_proto PUBLIC protobuf::libprotobuf)
target_link_libraries(test_api PRIVATE users_proto)

# Nothing calls the frozen uses, and the linker must resolve them all the same.
target_link_options(test_api PRIVATE LINKER:--no-gc-sections)
