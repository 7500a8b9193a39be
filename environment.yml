# Everything needed to build and test; tools/scripts/with-env creates it in .env/. The clang tools are
# pinned because each release formats and warns differently.
name: onnx-surgeon
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - cmake >=3.26
  - ninja
  - ccache
  - clang-tools 22.*
  - clangxx 22.*
  - compiler-rt 22.*
  - libprotobuf
  - yaml-cpp
  - fmt
  - utfcpp
  - cli11
  - catch2 >=3
  - nlohmann_json
  - libpng
  - libjpeg-turbo
  - zlib
  - onnxruntime-cpp * *cpu
  - python 3.11.*
  - pip
  - onnxruntime * *cpu
  - pillow
  - pyyaml
  - nanobind
  - scikit-build-core
  - patchelf
  - pytest
  - ruff
  - mypy
  - doxygen
  - pip:
      # The release that cmake/Onnx.cmake builds. Tests take its operator tests from here.
      - onnx==1.24.0
      - pdoc
