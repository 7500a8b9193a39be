#pragma once

// Turning `--input NAME=FILE` into tensors.

#include <optional>

#include "commands.h"
#include "onnx_surgeon/pictures.h"

namespace onnx_surgeon::cli {

struct Photo {
  std::string file;
  Image image;
  FedImage fed;
};

struct Inputs {
  NamedTensors tensors{};
  /// The first photo among them.
  std::optional<Photo> photo{};
};

Inputs read_inputs(const Words& words, const PhotoFlags& flags, const Model& model,
                   Terminal& terminal);

VerifyOptions read_verify_flags(const VerifyFlags& flags, const Model& model, Terminal& terminal);

}  // namespace onnx_surgeon::cli
