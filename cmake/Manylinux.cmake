# A build for any Linux with glibc 2.28, with a compiler and libraries that it gets from conda-forge.
# It needs only a python3 with py-rattler and PyYAML. Include it before project().

cmake_host_system_information(RESULT host_system QUERY OS_NAME)
cmake_host_system_information(RESULT host_processor QUERY OS_PLATFORM)
set(ONNX_SURGEON_PROCESSOR ${host_processor} CACHE STRING "x86_64 or aarch64")
set(conda_platform_x86_64 linux-64)
set(conda_platform_aarch64 linux-aarch64)
set(host_platform ${conda_platform_${host_processor}})
set(platform ${conda_platform_${ONNX_SURGEON_PROCESSOR}})
if(NOT host_system STREQUAL "Linux" OR NOT host_platform OR NOT platform)
  message(FATAL_ERROR "onnx-surgeon is packaged on and for Linux, on x86_64 or aarch64")
endif()

# Under pip, this is the Python that the wheel is for.
find_program(Python_EXECUTABLE python3 REQUIRED)
set(creator ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_LIST_DIR}/../tools/scripts/create_env.py)

# Sets <variable> to an environment with these packages, which is made once.
function(surgeon_environment variable platform)
  string(SHA256 key "${ARGN}")
  string(SUBSTRING ${key} 0 12 key)
  set(prefix ${ONNX_SURGEON_CACHE}/environments/${platform}-${key})
  file(LOCK ${prefix}.lock GUARD FUNCTION)
  if(NOT EXISTS ${prefix}/complete)
    list(JOIN ARGN ", " names)
    message(NOTICE "Installing ${names} into ${prefix}")
    file(REMOVE_RECURSE ${prefix})
    surgeon_run(${creator} ${prefix} ${ARGN} --platform ${platform})
    file(TOUCH ${prefix}/complete)
  endif()
  set(${variable} ${prefix} PARENT_SCOPE)
endfunction()

# Generated code needs the very release of Protobuf that made it.
set(protobuf "libprotobuf ==6.33.5")
surgeon_environment(tools ${host_platform}
  "gxx_impl_${platform} 15.*" "sysroot_${platform} 2.28.*" ${protobuf} patchelf ccache
  "python 3.12.*" pip "nanobind 2.*")
surgeon_environment(libraries ${platform}
  ${protobuf} yaml-cpp fmt libpng libjpeg-turbo zlib "libstdcxx >=15")
# Only the headers of these are used, which are the same for every processor.
surgeon_environment(headers linux-64 cli11 utfcpp nlohmann_json "onnxruntime-cpp * *cpu")

# The module is compiled with conda's headers, since a system's Python often comes without them.
if(SKBUILD)
  if(NOT SKBUILD_SOABI MATCHES "^(cpython-3([0-9]+)-|abi3$)")
    message(FATAL_ERROR "The module needs CPython with its global lock, not ${SKBUILD_SOABI}")
  endif()
  set(ONNX_SURGEON_PYTHON_RELEASE 3.${CMAKE_MATCH_2})
  if(SKBUILD_SABI_VERSION)
    set(ONNX_SURGEON_PYTHON_RELEASE ${SKBUILD_SABI_VERSION})
  endif()
endif()
if(ONNX_SURGEON_PYTHON_RELEASE)
  surgeon_environment(host_python ${host_platform} "python ${ONNX_SURGEON_PYTHON_RELEASE}.*")
  surgeon_environment(target_python ${platform} "python ${ONNX_SURGEON_PYTHON_RELEASE}.*")
  set(Python_EXECUTABLE ${host_python}/bin/python)
  set(Python_INCLUDE_DIR ${target_python}/include/python${ONNX_SURGEON_PYTHON_RELEASE})
  string(REPLACE "." "" digits ${ONNX_SURGEON_PYTHON_RELEASE})
  set(SKBUILD_SOABI cpython-${digits}-${ONNX_SURGEON_PROCESSOR}-linux-gnu)
  set(nanobind_DIR ${tools}/lib/python3.12/site-packages/nanobind/cmake)
endif()

# A file, since ONNX's build reads it too. Its name is part of the key to that build.
string(SHA256 key "${tools} ${libraries} ${headers}")
string(SUBSTRING ${key} 0 12 key)
set(CMAKE_TOOLCHAIN_FILE ${ONNX_SURGEON_CACHE}/environments/${platform}-${key}.cmake
  CACHE FILEPATH "" FORCE)
configure_file(${CMAKE_CURRENT_LIST_DIR}/manylinux-toolchain.cmake.in ${CMAKE_TOOLCHAIN_FILE} @ONLY)

set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "")
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 24)
set(ONNX_SURGEON_HOST_PYTHON ${tools}/bin/python)
set(ONNX_SURGEON_PATCHELF ${tools}/bin/patchelf)
set(ONNX_SURGEON_BUNDLE_FROM ${libraries} ${headers} ${tools})
if(NOT SKBUILD)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${tools}/bin/ccache)
endif()
