#pragma once

// Turning `--input NAME=FILE` into tensors.

#include <optional>

#include "commands.h"
#include "photo.h"

namespace onnx_surgeon::cli {

struct Inputs {
  NamedTensors tensors{};
  /// The first photo among them.
  std::optional<FedPhoto> photo{};
};

Inputs read_inputs(const Words& words, const PhotoFlags& flags, const Model& model,
                   Terminal& terminal);

VerifyOptions read_verify_flags(const VerifyFlags& flags, const Model& model, Terminal& terminal);

}  // namespace onnx_surgeon::cli
