// Running models, making up their inputs and comparing their results.

#include <nanobind/stl/filesystem.h>

#include "bindings.h"
#include "onnx_surgeon/samples.h"
#include "onnx_surgeon/verify.h"

namespace onnx_surgeon::python {
namespace {

std::optional<std::filesystem::path> find_runtime() {
  const nb::object finder = nb::module_::import_("importlib.machinery").attr("PathFinder");
  const nb::object package = finder.attr("find_spec")("onnxruntime");
  std::filesystem::path origin;
  if (package.is_none() || !nb::try_cast(package.attr("origin"), origin)) return std::nullopt;
  std::error_code absent;
  for (const auto& file :
       std::filesystem::directory_iterator(origin.parent_path() / "capi", absent)) {
    if (file.path().filename().native().starts_with("libonnxruntime.")) return file.path();
  }
  return std::nullopt;
}

Named<Array> arrays_of(const NamedTensors& tensors) {
  Named<Array> arrays;
  arrays.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors) arrays.emplace_back(name, to_array(tensor));
  return arrays;
}

Named<Array> run_session(const Session& session, const Named<ArrayLike>& inputs) {
  const NamedTensors fed = to_tensors(inputs);
  NamedTensors outputs;
  {
    // A session shares nothing that Python can edit.
    const nb::gil_scoped_release released;
    outputs = session.run(fed);
  }
  return arrays_of(outputs);
}

void bind_running(nb::module_& module) {
  if (const auto library = find_runtime()) set_runtime_library(*library);
  module.def("find_runtime", find_runtime, "The library inside this Python's onnxruntime package.");
  module.def("runtime_version", runtime_version, "The release of the ONNX Runtime in use.");
  module.def(
      "run",
      [](const Model& model, const Named<ArrayLike>& inputs) {
        return arrays_of(run(model, to_tensors(inputs)));
      },
      "model"_a, "inputs"_a, "Runs the model on the CPU, lowering a copy first if it needs that.");

  nb::class_<Session>(module, "Session", "A copy of a model, loaded once to run many times.")
      .def(
          "__init__",
          [](Session* self, const Model& model, unsigned threads, bool trust_declared_shapes) {
            new (self) Session(model, {threads, trust_declared_shapes});
          },
          "model"_a, nb::kw_only(), "threads"_a = SessionOptions().threads,
          "trust_declared_shapes"_a = false)
      .def("run", run_session, "inputs"_a,
           "Nothing is converted. Other threads may run meanwhile.");

  const SampleOptions defaults;
  module.def(
      "sample_inputs",
      [](const Model& model, const Named<ArrayLike>& inputs, Named<Ints> shapes, std::uint64_t seed,
         std::int64_t side, std::int64_t length, bool positive, bool batch_second) {
        return arrays_of(sample_inputs(model, {to_tensors(inputs), std::move(shapes), seed, side,
                                               length, positive, batch_second}));
      },
      "model"_a, nb::kw_only(), "inputs"_a = nb::dict(), "shapes"_a = nb::dict(),
      "seed"_a = defaults.seed, "side"_a = defaults.side, "length"_a = defaults.length,
      "positive"_a = false, "batch_second"_a = false,
      "The given inputs, and seeded ones for the rest. An open size is 1 for the batch, `side` in "
      "an image, and else `length`.");
}

void bind_comparing(nb::module_& module) {
  nb::class_<Comparison>(module, "Comparison", "How a value compares with the reference's.")
      .def_ro("name", &Comparison::name)
      .def_ro("agrees", &Comparison::agrees)
      .def_ro("largest_error", &Comparison::largest_error)
      .def_ro("mismatches", &Comparison::mismatches)
      .def_ro("summary", &Comparison::summary);
  nb::class_<Verification>(module, "Verification", "True if the models agree.")
      .def_ro("agrees", &Verification::agrees)
      .def_ro("inputs", &Verification::inputs)
      .def_ro("outputs", &Verification::outputs)
      .def_ro("first_difference", &Verification::first_difference)
      .def_ro("first_node", &Verification::first_node)
      .def_ro("warnings", &Verification::warnings)
      .def("__bool__", [](const Verification& found) { return found.agrees; });

  const VerifyOptions defaults;
  module.def(
      "verify",
      [](const Model& reference, const Model& candidate, double atol, double rtol,
         const Named<ArrayLike>& inputs, Named<Ints> shapes, std::uint64_t seed) {
        return verify(reference, candidate,
                      {atol, rtol, to_tensors(inputs), std::move(shapes), seed});
      },
      "reference"_a, "candidate"_a, nb::kw_only(), "atol"_a = defaults.atol,
      "rtol"_a = defaults.rtol, "inputs"_a = nb::dict(), "shapes"_a = nb::dict(),
      "seed"_a = defaults.seed, "Runs both models on the same inputs, and compares their outputs.");
  module.def(
      "compare_tensors",
      [](const ArrayLike& want, const ArrayLike& got, double atol, double rtol) {
        return compare_tensors(to_tensor(want), to_tensor(got), {atol, rtol});
      },
      "want"_a, "got"_a, nb::kw_only(), "atol"_a = defaults.atol, "rtol"_a = defaults.rtol,
      "A float agrees if |got - want| <= atol + rtol * |want|; anything else must be equal.");
  module.def(
      "compare_outputs",
      [](const Named<ArrayLike>& want, const Named<ArrayLike>& got, double atol, double rtol) {
        return compare_outputs(to_tensors(want), to_tensors(got), {atol, rtol});
      },
      "want"_a, "got"_a, nb::kw_only(), "atol"_a = defaults.atol, "rtol"_a = defaults.rtol,
      "Compares each of `want` with the array of its name in `got`.");
}

}  // namespace

void bind_runtime(nb::module_& module) {
  bind_running(module);
  bind_comparing(module);
}

}  // namespace onnx_surgeon::python
