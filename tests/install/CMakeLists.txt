# A stranger's project, which tools/scripts/test-install builds outside the checkout.
cmake_minimum_required(VERSION 3.25)
project(stranger CXX)

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(onnx_surgeon GIT_REPOSITORY ${GIT_URL} GIT_TAG ${GIT_TAG})
  FetchContent_MakeAvailable(onnx_surgeon)
else()
  # As the first release's manual asks for it.
  find_package(onnx_surgeon 1.0 CONFIG REQUIRED)
endif()

add_executable(deploy deploy.cpp)
target_link_libraries(deploy PRIVATE
  onnx_surgeon::onnx_surgeon onnx_surgeon::preproc onnx_surgeon::add_nms)

add_library(swish MODULE swish_plugin.cpp)
target_link_libraries(swish PRIVATE onnx_surgeon::onnx_surgeon)

set_target_properties(deploy PROPERTIES INSTALL_RPATH "$ORIGIN/../lib;$ORIGIN/../lib/onnx-surgeon")
install(TARGETS deploy swish LIBRARY DESTINATION lib)
