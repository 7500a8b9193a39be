cmake_minimum_required(VERSION 3.26)

file(STRINGS include/onnx_surgeon/version.h version_line REGEX "define ONNX_SURGEON_VERSION")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")

include(cmake/Cache.cmake)
option(ONNX_SURGEON_MANYLINUX "Get a compiler and libraries for glibc 2.28, and use them" OFF)
if(ONNX_SURGEON_MANYLINUX)
  include(cmake/Manylinux.cmake)
endif()
project(onnx_surgeon VERSION ${version} DESCRIPTION "ONNX graph surgery" LANGUAGES CXX)

option(ONNX_SURGEON_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(ONNX_SURGEON_WERROR "Treat compiler warnings as errors" OFF)
option(ONNX_SURGEON_INSTALL "Make the rules for installing" ${PROJECT_IS_TOP_LEVEL})
set(ONNX_SURGEON_PYTHON OFF CACHE STRING "Build the Python module: ON, OFF or AUTO")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(lib)
add_subdirectory(cli)
add_subdirectory(tools/fuzz)

if(ONNX_SURGEON_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(ONNX_SURGEON_INSTALL OR ONNX_SURGEON_PYTHON)
  include(cmake/Install.cmake)
endif()

if(ONNX_SURGEON_PYTHON)
  add_subdirectory(python)
endif()
