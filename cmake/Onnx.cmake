# ONNX's C++ library, built from its source release once for each compiler and set of flags.
#
# It is static, hidden and in a namespace of its own, so that Protobuf's process-wide registry of
# messages can hold it beside the ONNX of a program that uses us.

set(onnx_release 1.24.0)
set(onnx_sha256 71c1e22aaca5228f64475bdc6b0ae95b71156967fcc0a0792df23ec186d46350)
set(onnx_source ${ONNX_SURGEON_CACHE}/onnx-${onnx_release})

# A cross build cannot run the protoc that comes with its library, so its toolchain names another.
if(NOT ONNX_CUSTOM_PROTOC_EXECUTABLE)
  get_target_property(ONNX_CUSTOM_PROTOC_EXECUTABLE protobuf::protoc LOCATION)
endif()

function(surgeon_fetch_onnx)
  file(LOCK ${onnx_source}.lock GUARD FUNCTION)
  if(EXISTS ${onnx_source}/complete)
    return()
  endif()
  set(archive ${onnx_source}.tar.gz)
  if(NOT EXISTS ${archive})
    find_program(ONNX_SURGEON_HOST_PYTHON python3 REQUIRED)
    # Under pip, PYTHONPATH hides every package but those of the build.
    surgeon_run(${CMAKE_COMMAND} -E env --unset=PYTHONPATH ${ONNX_SURGEON_HOST_PYTHON} -m pip
      download --no-deps --no-binary onnx --dest ${ONNX_SURGEON_CACHE} onnx==${onnx_release})
  endif()
  file(SHA256 ${archive} found)
  if(NOT found STREQUAL onnx_sha256)
    message(FATAL_ERROR "${archive} is not ONNX's release ${onnx_release}; delete it and try again")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${ONNX_SURGEON_CACHE})
  file(TOUCH ${onnx_source}/complete)
endfunction()

block(PROPAGATE ONNX_DIR)
  # The schemas take minutes to optimise, and are only run once.
  set(level -O1)
  if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    set(level "-O0 -gline-tables-only -DNDEBUG_SANITIZER")
  endif()
  set(settings
    -DCMAKE_BUILD_TYPE=Release
    -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
    "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS} -D__ONNX_NO_DOC_STRINGS"
    "-DCMAKE_CXX_FLAGS_RELEASE=${level} -DNDEBUG"
    -DCMAKE_CXX_STANDARD=20
    -DCMAKE_CXX_SCAN_FOR_MODULES=OFF
    -DCMAKE_INSTALL_LIBDIR=lib
    -DCMAKE_TOOLCHAIN_FILE=${CMAKE_TOOLCHAIN_FILE}
    -DONNX_NAMESPACE=onnx_surgeon_onnx
    -DONNX_USE_PROTOBUF_SHARED_LIBS=ON
    -DONNX_USE_UNITY_BUILD=ON)
  # The compiler counts by its release, so that checkouts share a build.
  string(REPLACE ${CMAKE_CXX_COMPILER} "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}"
    key "${settings} ${CMAKE_SYSTEM_PROCESSOR} ${Protobuf_VERSION}")
  string(SHA256 key "${key}")
  string(SUBSTRING ${key} 0 12 key)
  set(prefix ${onnx_source}-${key})

  surgeon_fetch_onnx()
  file(LOCK ${prefix}.lock)
  if(NOT EXISTS ${prefix}/complete)
    message(NOTICE "Building ONNX ${onnx_release} into ${prefix}; this takes a few minutes, once")
    cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
    file(REMOVE_RECURSE ${prefix})
    surgeon_run(${CMAKE_COMMAND} -S ${onnx_source} -B ${prefix}/build -G ${CMAKE_GENERATOR}
      ${settings} -DCMAKE_INSTALL_PREFIX=${prefix} -DCMAKE_PREFIX_PATH=${Protobuf_DIR}/../../..
      -DONNX_CUSTOM_PROTOC_EXECUTABLE=${ONNX_CUSTOM_PROTOC_EXECUTABLE})
    surgeon_run(${CMAKE_COMMAND} --build ${prefix}/build --target install --parallel ${cores})
    file(REMOVE_RECURSE ${prefix}/build)
    file(TOUCH ${prefix}/complete)
  endif()
  file(LOCK ${prefix}.lock RELEASE)
  set(ONNX_DIR ${prefix}/lib/cmake/ONNX)
endblock()

find_package(ONNX ${onnx_release} EXACT CONFIG REQUIRED)
