# The extension is the package's __init__, so no Python stands between a caller and the library.

if(ONNX_SURGEON_PYTHON STREQUAL "AUTO")
  set(needed QUIET)
else()
  set(needed REQUIRED)
endif()
find_package(Python 3.10 ${needed} COMPONENTS Interpreter Development.Module
  OPTIONAL_COMPONENTS Development.SABIModule)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind 2.5 CONFIG ${needed})
endif()
if(NOT nanobind_FOUND)
  message(STATUS "Leaving out the Python module, which needs Python and nanobind")
  return()
endif()

# nanobind keeps to the stable ABI from Python 3.12 on. Its split mode would reach back to 3.10, but
# throws exceptions between the module and a backend on the system's libstdc++, and ours is private.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(surgeon_extension STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN onnx_surgeon
  ${sources})
get_target_property(nanobind_library surgeon_extension LINK_LIBRARIES)
set_target_properties(${nanobind_library} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(surgeon_extension PRIVATE onnx_surgeon onnx_surgeon::preproc surgeon_common)
set_target_properties(surgeon_extension PROPERTIES
  OUTPUT_NAME __init__
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/extension
  INSTALL_RPATH_USE_LINK_PATH ON)

# A wheel is an ordinary installation with this component on top.
set(wheel_only DESTINATION . COMPONENT wheel EXCLUDE_FROM_ALL)
install(TARGETS surgeon_extension LIBRARY ${wheel_only})
file(GLOB files LIST_DIRECTORIES false CONFIGURE_DEPENDS onnx_surgeon/*)
install(FILES ${files} ${wheel_only})
install(CODE "
  include(\"${PROJECT_BINARY_DIR}/bundle.cmake\")
  surgeon_bundle(\"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\" --compiled-in nanobind)"
  COMPONENT wheel EXCLUDE_FROM_ALL)

# The build tree gets the wheel's package. The bare extension would not load once NumPy has brought
# in a libstdc++ that is older than the compiler's.
if(NOT SKBUILD)
  set(package ${CMAKE_CURRENT_BINARY_DIR}/onnx_surgeon)
  set(install ${CMAKE_COMMAND} -E env --unset=DESTDIR
    ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${package} --component)
  get_property(plugins GLOBAL PROPERTY ONNX_SURGEON_PLUGINS)
  file(GLOB bundler ${PROJECT_SOURCE_DIR}/cmake/*.py)
  add_custom_command(OUTPUT package.stamp
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${package}
    COMMAND ${install} main >package.log
    COMMAND ${install} wheel >>package.log
    COMMAND ${CMAKE_COMMAND} -E touch package.stamp
    DEPENDS surgeon_extension onnx_surgeon onnx-surgeon ${plugins} ${files} ${bundler}
    COMMENT "Bundling the Python package")
  add_custom_target(surgeon_python ALL DEPENDS package.stamp)
endif()

if(ONNX_SURGEON_TESTS)
  add_test(NAME python
    COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider python/tests
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(python PROPERTIES ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python;SWISH_PLUGIN=$<TARGET_FILE:swish_plugin>")
endif()
