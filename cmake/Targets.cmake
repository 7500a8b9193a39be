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

# Makes an include folder through which the headers of the folder <name>, and no others, are seen.
function(surgeon_door name)
  set(door ${PROJECT_BINARY_DIR}/rooms/${name})
  file(MAKE_DIRECTORY ${door})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${door}/${name} SYMBOLIC)
endfunction()

# surgeon_room(<name> [USES <room>...] [LINKS <library>...])
#
# Compiles the folder <name> into the core library. It sees its own private headers, as
# "<name>/header.h", and those of the rooms that it USES, and no others.
function(surgeon_room name)
  cmake_parse_arguments(PARSE_ARGV 1 room "" "" "USES;LINKS")
  surgeon_door(${name})
  surgeon_glob(sources ${name})
  add_library(surgeon_${name} OBJECT ${sources})
  foreach(visible IN LISTS name room_USES)
    target_include_directories(surgeon_${name} PRIVATE ${PROJECT_BINARY_DIR}/rooms/${visible})
  endforeach()
  target_link_libraries(surgeon_${name} PRIVATE surgeon_common ${room_LINKS})
  target_link_libraries(onnx_surgeon PRIVATE surgeon_${name})
endfunction()

# surgeon_plugin(<name> [USES <room>...] [LINKS <library>...])
#
# Builds the folder <name> as a shared library, in the folder where the core looks for plugins.
# The rooms that it USES are compiled into it, so they must need the public API alone.
function(surgeon_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 plugin "" "" "USES;LINKS")
  surgeon_glob(sources ${name})
  set(target onnx_surgeon_${name})
  add_library(${target} SHARED ${sources})
  add_library(onnx_surgeon::${name} ALIAS ${target})
  foreach(room IN LISTS plugin_USES)
    target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/rooms/${room})
    target_link_libraries(${target} PRIVATE surgeon_${room})
  endforeach()
  target_link_libraries(${target} PUBLIC onnx_surgeon PRIVATE surgeon_common ${plugin_LINKS})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/onnx-surgeon)
  set_property(GLOBAL APPEND PROPERTY ONNX_SURGEON_PLUGINS ${target})
endfunction()
