add_library(liar_plugin MODULE cli/plugin/liar.cpp)
target_link_libraries(liar_plugin PRIVATE onnx_surgeon surgeon_common)
target_compile_definitions(test_cli PRIVATE LIAR_PLUGIN="$<TARGET_FILE:liar_plugin>")
add_dependencies(test_cli onnx-surgeon liar_plugin)
