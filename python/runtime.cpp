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

Measurement measure_session(const Session& session, const Named<ArrayLike>& inputs) {
  const NamedTensors fed = to_tensors(inputs);
  const nb::gil_scoped_release released;
  return session.measure(fed);
}

Named<Array> run_model(const Model& model, const Named<ArrayLike>& inputs, bool optimize) {
  const Measurement result = run_watching(model, to_tensors(inputs), {.optimize = optimize});
  const std::string lost = first_lost_value(result.ranges);
  if (!lost.empty() && PyErr_WarnEx(PyExc_RuntimeWarning, lost.c_str(), 1) != 0) {
    throw nb::python_error();
  }
  return arrays_of(result.outputs);
}

// Python's handler only notes a Ctrl-C, which would otherwise wait until the run is over.
void raise_pending_signal() {
  const nb::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void bind_measuring(nb::module_& module) {
  nb::class_<ValueRange>(module, "ValueRange", "What a float value held, before it was rounded.")
      .def_ro("name", &ValueRange::name)
      .def_ro("dtype", &ValueRange::dtype)
      .def_ro("least", &ValueRange::least, "Of its finite elements and 0.")
      .def_ro("greatest", &ValueRange::greatest, "Of its finite elements and 0.")
      .def_ro("has_nan", &ValueRange::has_nan)
      .def_ro("has_infinity", &ValueRange::has_infinity)
      .def_prop_ro("largest_magnitude", &ValueRange::largest_magnitude)
      .def("overflows", &ValueRange::overflows, "stored_as"_a)
      .def("vanishes", &ValueRange::vanishes, "stored_as"_a);
  nb::class_<Measurement>(module, "Measurement",
                          "The outputs of a run, and the ranges of its values.")
      .def_prop_ro("outputs", [](const Measurement& self) { return arrays_of(self.outputs); })
      .def_ro("ranges", &Measurement::ranges, "Of the main graph's values, producers first.");
}

void bind_running(nb::module_& module) {
  set_interrupt_check(raise_pending_signal);
  if (const auto library = find_runtime()) set_runtime_library(*library);
  module.def("find_runtime", find_runtime, "The library inside this Python's onnxruntime package.");
  module.def("runtime_version", runtime_version, "The release of the ONNX Runtime in use.");
  module.def(
      "run", run_model, "model"_a, "inputs"_a, nb::kw_only(), "optimize"_a = false,
      "Runs the model on the CPU. Warns of the first 16-bit value that overflows or vanishes.");

  nb::class_<Session>(module, "Session", "A copy of a model, loaded once to run many times.")
      .def(
          "__init__",
          [](Session* self, const Model& model, unsigned threads, bool trust_declared_shapes,
             bool optimize, bool measure, std::optional<std::uint64_t> seed) {
            new (self) Session(model, {threads, trust_declared_shapes, optimize, measure, seed});
          },
          "model"_a, nb::kw_only(), "threads"_a = SessionOptions().threads,
          "trust_declared_shapes"_a = false, "optimize"_a = false, "measure"_a = false,
          "seed"_a = nb::none())
      .def("run", run_session, "inputs"_a, "Nothing is converted. Other threads may run meanwhile.")
      .def("measure", measure_session, "inputs"_a,
           "Runs, and gives the range of every value. Needs `measure=True`.");
}

void bind_sampling(nb::module_& module) {
  const SampleOptions defaults;
  module.def(
      "sample_inputs",
      [](const Model& model, const Named<ArrayLike>& inputs, Named<Ints> shapes, std::uint64_t seed,
         std::int64_t side, std::int64_t length, bool positive, bool batch_second,
         Named<std::int64_t> dims, std::int64_t batch) {
        return arrays_of(
            sample_inputs(model, {to_tensors(inputs), std::move(shapes), seed, side, length,
                                  positive, batch_second, std::move(dims), batch}));
      },
      "model"_a, nb::kw_only(), "inputs"_a = nb::dict(), "shapes"_a = nb::dict(),
      "seed"_a = defaults.seed, "side"_a = defaults.side, "length"_a = defaults.length,
      "positive"_a = false, "batch_second"_a = false, "dims"_a = nb::dict(),
      "batch"_a = defaults.batch,
      "The given inputs, and seeded ones for the rest. An open size is `batch`, `side` in an "
      "image, and else `length`, unless the graph needs another.");

  nb::class_<Sample>(module, "Sample", "One run of a model.")
      .def_prop_ro("inputs", [](const Sample& self) { return arrays_of(self.inputs); })
      .def_prop_ro("outputs", [](const Sample& self) { return arrays_of(self.outputs); });
  module.def(
      "find_samples",
      [](const Model& model, const Session& session, const Named<ArrayLike>& inputs,
         Named<Ints> shapes, Named<std::int64_t> dims, std::uint64_t seed) {
        return find_samples(model, session,
                            {.inputs = to_tensors(inputs),
                             .shapes = std::move(shapes),
                             .seed = seed,
                             .dims = std::move(dims)});
      },
      "model"_a, "session"_a, nb::kw_only(), "inputs"_a = nb::dict(), "shapes"_a = nb::dict(),
      "dims"_a = nb::dict(), "seed"_a = defaults.seed,
      "Runs the model's session on the sets of inputs that `verify` tries.");
}

void bind_comparing(nb::module_& module) {
  nb::class_<Comparison>(module, "Comparison", "How a value compares with the reference's.")
      .def_ro("name", &Comparison::name)
      .def_ro("agrees", &Comparison::agrees)
      .def_ro("largest_error", &Comparison::largest_error)
      .def_ro("mismatches", &Comparison::mismatches)
      .def_ro("summary", &Comparison::summary)
      .def_ro("relative_error", &Comparison::relative_error, "Over the largest finite magnitude.")
      .def_ro("cosine", &Comparison::cosine)
      .def_ro("top1", &Comparison::top1, "The share of rows with the same greatest element.");

  const Tolerance defaults;
  module.def(
      "compare_tensors",
      [](const ArrayLike& want, const ArrayLike& got, double atol, double rtol, double peak_rtol) {
        return compare_tensors(to_tensor(want), to_tensor(got), {atol, rtol, peak_rtol});
      },
      "want"_a, "got"_a, nb::kw_only(), "atol"_a = defaults.atol, "rtol"_a = defaults.rtol,
      "peak_rtol"_a = defaults.peak_rtol,
      "A float agrees if |got - want| <= atol + rtol * |want| + peak_rtol * peak; anything else "
      "must be equal.");
  module.def(
      "compare_outputs",
      [](const Named<ArrayLike>& want, const Named<ArrayLike>& got, double atol, double rtol,
         double peak_rtol) {
        return compare_outputs(to_tensors(want), to_tensors(got), {atol, rtol, peak_rtol});
      },
      "want"_a, "got"_a, nb::kw_only(), "atol"_a = defaults.atol, "rtol"_a = defaults.rtol,
      "peak_rtol"_a = defaults.peak_rtol,
      "Compares each of `want` with the array of its name in `got`.");
  module.def(
      "compare_results",
      [](const Model& reference, const Named<ArrayLike>& want, const Named<ArrayLike>& got,
         double atol, double rtol, double peak_rtol) {
        return compare_results(reference, to_tensors(want), to_tensors(got),
                               {atol, rtol, peak_rtol});
      },
      "reference"_a, "want"_a, "got"_a, nb::kw_only(), "atol"_a = defaults.atol,
      "rtol"_a = defaults.rtol, "peak_rtol"_a = defaults.peak_rtol,
      "`compare_outputs`, with the model's detections compared as sets.");
}

void bind_verifying(nb::module_& module) {
  nb::class_<Verification>(module, "Verification", "True if the models agree.")
      .def_ro("agrees", &Verification::agrees)
      .def_ro("inputs", &Verification::inputs)
      .def_ro("outputs", &Verification::outputs)
      .def_ro("first_difference", &Verification::first_difference)
      .def_ro("first_node", &Verification::first_node)
      .def_ro("warnings", &Verification::warnings)
      .def_ro("lost_value", &Verification::lost_value, "The first that overflows or vanishes.")
      .def_ro("tried", &Verification::tried, "Every set of inputs.")
      .def("__bool__", [](const Verification& found) { return found.agrees; });

  const VerifyOptions defaults;
  module.def(
      "verify",
      [](const Model& reference, const Model& candidate, double atol, double rtol,
         const Named<ArrayLike>& inputs, Named<Ints> shapes, std::uint64_t seed,
         Named<std::int64_t> dims, std::optional<double> peak_rtol, bool optimize) {
        return verify(reference, candidate,
                      {atol, rtol, to_tensors(inputs), std::move(shapes), seed, std::move(dims),
                       peak_rtol, optimize});
      },
      "reference"_a, "candidate"_a, nb::kw_only(), "atol"_a = defaults.atol,
      "rtol"_a = defaults.rtol, "inputs"_a = nb::dict(), "shapes"_a = nb::dict(),
      "seed"_a = defaults.seed, "dims"_a = nb::dict(), "peak_rtol"_a = nb::none(),
      "optimize"_a = false, "Runs both models on the same inputs, and compares their outputs.");
}

}  // namespace

void bind_runtime(nb::module_& module) {
  bind_measuring(module);
  bind_running(module);
  bind_sampling(module);
  bind_comparing(module);
  bind_verifying(module);
}

}  // namespace onnx_surgeon::python
