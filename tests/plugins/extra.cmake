# Strangers' plugins, which see the public headers and nothing else of ours.
add_library(swish_plugin MODULE ${PROJECT_SOURCE_DIR}/docs/examples/swish_plugin.cpp)
add_library(other_release MODULE plugins/strangers/other_release.cpp)
foreach(stranger swish_plugin other_release)
  target_link_libraries(${stranger} PRIVATE onnx_surgeon::onnx_surgeon)
  set_target_properties(${stranger} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
add_dependencies(test_plugins swish_plugin other_release onnx-surgeon)
target_compile_definitions(test_plugins PRIVATE
  SWISH_PLUGIN="$<TARGET_FILE:swish_plugin>"
  OTHER_RELEASE_PLUGIN="$<TARGET_FILE:other_release>")
