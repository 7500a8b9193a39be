# How this project's targets are made.

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# The public headers and the warnings: what every target of ours is compiled with.
add_library(surgeon_common INTERFACE)
target_include_directories(surgeon_common INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_compile_features(surgeon_common INTERFACE cxx_std_20)
target_link_libraries(surgeon_common INTERFACE fmt::fmt)
target_compile_options(surgeon_common INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow
  # Fused multiply-adds would make folded weights differ from one processor to the next.
  -ffp-contract=off
  $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>
  $<$<BOOL:${ONNX_SURGEON_WERROR}>:-Werror>)

function(surgeon_glob variable folder)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${folder}/*.cpp)
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# Notes a part's objects for tools/scripts/check_layers.py. Parts are made from the bottom up.
function(surgeon_layer target name kind)
  set_property(GLOBAL APPEND_STRING PROPERTY ONNX_SURGEON_LAYERS
    "${name};${kind};$<TARGET_OBJECTS:${target}>\n")
endfunction()

# surgeon_component(<name> [USES <component>...] [LINKS <library>...])
#
# Compiles lib/<name> into the core library. It sees its own private headers, as "<name>/header.h",
# and those of the components that it USES, and no others.
function(surgeon_component name)
  cmake_parse_arguments(PARSE_ARGV 1 component "" "" "USES;LINKS")
  set(private ${PROJECT_BINARY_DIR}/private)
  file(MAKE_DIRECTORY ${private}/${name})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/lib/${name} ${private}/${name}/${name} SYMBOLIC)
  surgeon_glob(sources ${PROJECT_SOURCE_DIR}/lib/${name})
  add_library(surgeon_${name} OBJECT ${sources})
  foreach(visible IN LISTS name component_USES)
    target_include_directories(surgeon_${name} PRIVATE ${private}/${visible})
  endforeach()
  target_link_libraries(surgeon_${name} PRIVATE surgeon_common ${component_LINKS})
  target_link_libraries(onnx_surgeon PRIVATE surgeon_${name})
  surgeon_layer(surgeon_${name} lib/${name} component)
endfunction()

# Compiles passes/<name> into the core library. It sees the installed headers and its own folder,
# and defines `void declare_<name>(Registry&)`.
function(surgeon_pass name)
  surgeon_glob(sources ${PROJECT_SOURCE_DIR}/passes/${name})
  add_library(surgeon_pass_${name} OBJECT ${sources})
  target_link_libraries(surgeon_pass_${name} PRIVATE surgeon_common)
  target_link_libraries(onnx_surgeon PRIVATE surgeon_pass_${name})
  surgeon_layer(surgeon_pass_${name} passes/${name} pass)
endfunction()

# Builds passes/<name> as a shared library, in the folder where the core looks for plugins.
function(surgeon_plugin name)
  surgeon_glob(sources ${PROJECT_SOURCE_DIR}/passes/${name})
  set(target onnx_surgeon_${name})
  add_library(${target} SHARED ${sources})
  add_library(onnx_surgeon::${name} ALIAS ${target})
  target_link_libraries(${target} PUBLIC onnx_surgeon PRIVATE surgeon_common)
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/onnx-surgeon)
  set_property(GLOBAL APPEND PROPERTY ONNX_SURGEON_PLUGINS ${target})
endfunction()
