# `cmake --install`, the package for find_package, and the CPack archive.

include(CMakePackageConfigHelpers)

get_property(plugins GLOBAL PROPERTY ONNX_SURGEON_PLUGINS)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/onnx_surgeon)
set(plugin_folder ${CMAKE_INSTALL_LIBDIR}/onnx-surgeon)

# Our own files find each other wherever the prefix is moved. Dependencies stay where they are.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET onnx-surgeon PROPERTY INSTALL_RPATH $ORIGIN/${bin_to_lib})
set_property(TARGET onnx_surgeon PROPERTY INSTALL_RPATH $ORIGIN)
set_property(TARGET ${plugins} PROPERTY INSTALL_RPATH $ORIGIN/..)
set_property(TARGET onnx-surgeon onnx_surgeon ${plugins} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)

block()
  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)
  install(TARGETS onnx_surgeon onnx-surgeon EXPORT onnx_surgeon)
  install(TARGETS ${plugins} EXPORT onnx_surgeon LIBRARY DESTINATION ${plugin_folder})
  install(DIRECTORY include/onnx_surgeon TYPE INCLUDE)
  install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/licenses/onnx-surgeon)

  # No dependency shows in a header, so the exported targets are the whole package.
  install(EXPORT onnx_surgeon NAMESPACE onnx_surgeon::
    FILE onnx_surgeonConfig.cmake DESTINATION ${package_folder})
  # Nearly all code for an older major version still compiles; the changelog lists the rest.
  write_basic_package_version_file(onnx_surgeonConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
  install(FILES ${PROJECT_BINARY_DIR}/onnx_surgeonConfigVersion.cmake DESTINATION ${package_folder})
endblock()

find_program(ONNX_SURGEON_HOST_PYTHON python3)
find_program(ONNX_SURGEON_PATCHELF patchelf)
find_library(ONNX_SURGEON_BUNDLE_RUNTIME onnxruntime DOC "The ONNX Runtime for the archive")
configure_file(cmake/bundle.cmake.in bundle.cmake @ONLY)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME onnx-surgeon-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_BINARY_DIR}/bundle.cmake)
  include(CPack)
endif()
