surgeon_glob(sources .)
add_executable(onnx-surgeon ${sources})
target_link_libraries(onnx-surgeon PRIVATE
  onnx_surgeon surgeon_common CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)

# The registry loads the plugins at run time, as it does a stranger's.
get_property(plugins GLOBAL PROPERTY ONNX_SURGEON_PLUGINS)
if(plugins)
  add_dependencies(onnx-surgeon ${plugins})
endif()
