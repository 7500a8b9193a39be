add_library(onnx_surgeon SHARED)
add_library(onnx_surgeon::onnx_surgeon ALIAS onnx_surgeon)
target_include_directories(onnx_surgeon PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(onnx_surgeon PUBLIC cxx_std_20)
target_link_options(onnx_surgeon PRIVATE LINKER:--as-needed LINKER:-Bsymbolic-functions)

set(libonnx ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)

# Header-only, and open to every target.
surgeon_door(text)
target_include_directories(surgeon_common INTERFACE ${PROJECT_BINARY_DIR}/rooms/text)

# Each room may use only those above it.
surgeon_room(ir LINKS Threads::Threads)
surgeon_room(io USES ir)
surgeon_room(schema USES ir io LINKS ${libonnx})
surgeon_room(eval LINKS Eigen3::Eigen)
surgeon_room(infer USES ir schema)
surgeon_room(opset USES ir io schema LINKS ${libonnx})
surgeon_room(rewrite USES ir io infer)
surgeon_room(store USES ir io schema)
surgeon_room(yaml LINKS yaml-cpp::yaml-cpp)
surgeon_room(runtime USES ir io LINKS ZLIB::ZLIB ${CMAKE_DL_LIBS})
surgeon_room(pass USES ir yaml LINKS yaml-cpp::yaml-cpp ${CMAKE_DL_LIBS})

# The loops over weights must be vectorised at any optimisation level.
set_source_files_properties(ir/numeric.cpp PROPERTIES
  COMPILE_OPTIONS -O3 SKIP_UNITY_BUILD_INCLUSION ON)

# ThreadSanitizer adds a field to protobuf's messages, which the prebuilt libonnx does not have.
if(CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
  target_compile_options(surgeon_schema PRIVATE -fno-sanitize=thread)
  target_compile_options(surgeon_opset PRIVATE -fno-sanitize=thread)
endif()
