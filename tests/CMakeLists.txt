find_package(Catch2 3 CONFIG REQUIRED)
get_property(plugins GLOBAL PROPERTY ONNX_SURGEON_PLUGINS)

# Tests spend their time in the library, and compile several times faster unoptimised.
add_compile_options(-O0)

surgeon_glob(support_sources support)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC onnx_surgeon ${plugins} surgeon_common Catch2::Catch2)
target_compile_definitions(test_support PUBLIC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  BINARY_DIR="${PROJECT_BINARY_DIR}")

# Each folder's *_test.cpp files make one program, test_<folder>. Its extra.cmake may add to that.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  file(GLOB folder_sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${folder} ${folder_sources})
  target_link_libraries(test_${folder} PRIVATE test_support Catch2::Catch2WithMain)
  add_test(NAME ${folder} COMMAND test_${folder})
  # Protobuf's headers mark a container's unused part, which its uninstrumented library then fills.
  set_property(TEST ${folder} APPEND PROPERTY ENVIRONMENT
    "ASAN_OPTIONS=detect_container_overflow=0"
    "LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.txt:print_suppressions=0")
  include(${folder}/extra.cmake OPTIONAL)
endforeach()
# The longest start first, so that a first run does not end with one of them alone.
set_tests_properties(plugins trust core property PROPERTIES COST 1000)

get_property(layers GLOBAL PROPERTY ONNX_SURGEON_LAYERS)
file(GENERATE OUTPUT layers.txt CONTENT "${layers}")
find_package(Python COMPONENTS Interpreter REQUIRED)
add_test(NAME layers COMMAND Python::Interpreter -B ${PROJECT_SOURCE_DIR}/tools/scripts/check_layers.py
  ${CMAKE_NM} $<TARGET_FILE:onnx_surgeon> layers.txt)
