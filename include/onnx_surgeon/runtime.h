#pragma once

// Running a model in ONNX Runtime, which is loaded on first use. Nothing else needs it.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "onnx_surgeon/model.h"

namespace onnx_surgeon {

/// A model's inputs or outputs, by name.
using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

struct SessionOptions {
  /// For the work inside an operator; 0 means one a core.
  unsigned threads = 0;
  /// Lets ONNX Runtime share buffers by the shapes that the model declares, as it does by default.
  /// That is quicker, and fails where an exporter has declared a wrong one.
  bool trust_declared_shapes = false;
  /// Turns ONNX Runtime's optimiser on.
  bool optimize = false;
  /// Allows `Session::measure`, and makes every run a little slower.
  bool measure = false;
  /// Random nodes draw the same numbers in every run, and in any model that has them in the same
  /// order. For that, a model with such nodes is loaded anew for each run.
  std::optional<std::uint64_t> seed{};
};

/// What a floating-point value held in one run, before it was rounded to its own type.
struct ONNX_SURGEON_API ValueRange {
  std::string name;
  DataType dtype = DataType::undefined;
  /// Of its finite elements and 0.
  double least = 0;
  double greatest = 0;
  bool has_nan = false;
  bool has_infinity = false;

  double largest_magnitude() const { return greatest > -least ? greatest : -least; }
  /// Whether a finite element becomes infinite in that type.
  bool overflows(DataType stored_as) const;
  /// Whether every element becomes 0 in that type, though not all are.
  bool vanishes(DataType stored_as) const;
};

/// The outputs of one run, and the ranges of its values.
struct Measurement {
  NamedTensors outputs{};
  /// The main graph's required inputs and its nodes' results, producers first.
  std::vector<ValueRange> ranges{};
};

/// The first 16-bit value that overflows or vanishes, in printable words, or else nothing. Masks
/// overflow downwards and do no harm, so such a value is named only if there is no other.
ONNX_SURGEON_API std::string first_lost_value(const std::vector<ValueRange>& ranges);

/// Whether any weight, declared type or Cast of the model has this element type.
ONNX_SURGEON_API bool uses_data_type(const Model& model, DataType dtype);

/// A model loaded once, to run many times: on the CPU, and with plugins' operators lowered. It
/// holds a copy, so the model may change or go.
///
/// As on an accelerator, a float16 or bfloat16 node computes in float32 and its results are
/// rounded.
class ONNX_SURGEON_API Session {
 public:
  explicit Session(const Model& model, const SessionOptions& options = {});
  Session(Session&& other) noexcept;
  Session& operator=(Session&& other) noexcept;
  ~Session();

  /// Inputs must have the declared types and sizes: nothing is converted. Several threads may run
  /// one session at once.
  ///
  /// The outputs come in the model's order. A sequence `y` comes as `y[0]`, `y[1]` and so on, a map
  /// as `y.keys` and `y.values`, and an optional that holds nothing is left out.
  NamedTensors run(const NamedTensors& inputs) const;

  /// `run`, with the range of every value. Needs `SessionOptions::measure`.
  Measurement measure(const NamedTensors& inputs) const;

 private:
  struct Data;
  std::unique_ptr<Data> data_;
};

/// `Session(model).run(inputs)`, with the inputs checked before the model is loaded.
ONNX_SURGEON_API NamedTensors run(const Model& model, const NamedTensors& inputs);

/// The same with options, and with the ranges of the values if the model has 16-bit ones, for
/// `first_lost_value`.
ONNX_SURGEON_API Measurement run_watching(const Model& model, const NamedTensors& inputs,
                                          SessionOptions options = {});

/// While any model runs, `check` is called several times a second on the thread that asked for the
/// run. If it throws, the run stops and the exception passes on. Python's Ctrl-C works this way.
ONNX_SURGEON_API void set_interrupt_check(std::function<void()> check);

/// Names the ONNX Runtime library to load, unless $ONNX_SURGEON_ORT names one or one is loaded.
ONNX_SURGEON_API void set_runtime_library(const std::filesystem::path& library);

/// ONNX Runtime's release. Throws `runtime_unavailable` if it cannot be loaded.
ONNX_SURGEON_API std::string runtime_version();

}  // namespace onnx_surgeon
