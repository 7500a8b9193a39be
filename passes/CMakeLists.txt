surgeon_plugin(preproc USES yaml LINKS yaml-cpp::yaml-cpp)
surgeon_plugin(add_nms)

# Every other folder is a built-in pass that defines `void declare_<folder>(Registry&)`. They see
# the public API, each other's headers as "<folder>/header.h", and the rooms opset and yaml.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
list(FILTER sources EXCLUDE REGEX "^(preproc|add_nms)/")
list(TRANSFORM sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
list(TRANSFORM folders REPLACE ".+" "void declare_\\0(Registry&)" OUTPUT_VARIABLE declarations)
list(TRANSFORM folders REPLACE ".+" "declare_\\0(registry)" OUTPUT_VARIABLE calls)
list(JOIN declarations ";\n" declarations)
list(JOIN calls ";\n" calls)
configure_file(builtin.cpp.in builtin.cpp @ONLY)

# The BNNS target is a file that users can copy, and is also built in.
file(READ partition/bnns.yaml bnns_yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS partition/bnns.yaml)
configure_file(partition/bnns_yaml.h.in partition/bnns_yaml.h @ONLY)

add_library(surgeon_passes OBJECT ${sources} ${CMAKE_CURRENT_BINARY_DIR}/builtin.cpp)
target_include_directories(surgeon_passes PRIVATE
  . ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_BINARY_DIR}/rooms/opset ${PROJECT_BINARY_DIR}/rooms/yaml)
target_link_libraries(surgeon_passes PRIVATE surgeon_common yaml-cpp::yaml-cpp)
target_link_libraries(onnx_surgeon PRIVATE surgeon_passes)
