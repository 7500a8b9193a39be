# The shim is loaded before any sanitizer has started, so it must not need one.
add_library(fault_shim MODULE trust/shim/faults.cpp)
target_compile_options(fault_shim PRIVATE -fno-sanitize=all)
target_link_libraries(fault_shim PRIVATE surgeon_common ${CMAKE_DL_LIBS})
add_executable(recovering_host trust/shim/recovering_host.cpp)
target_link_libraries(recovering_host PRIVATE onnx_surgeon surgeon_common)
target_compile_definitions(test_trust PRIVATE
  FAULT_SHIM="$<TARGET_FILE:fault_shim>" RECOVERING_HOST="$<TARGET_FILE:recovering_host>")
add_dependencies(test_trust onnx-surgeon fault_shim recovering_host)

if(CMAKE_CXX_FLAGS MATCHES "sanitize=")
  target_compile_definitions(test_trust PRIVATE SANITIZED)
endif()
