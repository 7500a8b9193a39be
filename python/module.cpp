// The module itself: errors, and loading and saving.

#include <nanobind/stl/filesystem.h>

#include "bindings.h"
#include "onnx_surgeon/check.h"
#include "onnx_surgeon/io.h"
#include "onnx_surgeon/spelling.h"
#include "onnx_surgeon/version.h"

namespace onnx_surgeon::python {
namespace {

using Path = std::filesystem::path;

class ModelProto : public nb::object {
  NB_OBJECT_DEFAULT(ModelProto, object, "onnx.ModelProto", is_any_object)
};

/// Set once, on import, and never released.
nb::handle error_class;

void bind_errors(nb::module_& module) {
  nb::enum_<ErrorCode>(module, "ErrorCode", "What went wrong. Test this, never the wording.")
      .value("invalid_argument", ErrorCode::invalid_argument)
      .value("not_found", ErrorCode::not_found)
      .value("invalid_model", ErrorCode::invalid_model)
      .value("invalid_file", ErrorCode::invalid_file)
      .value("invalid_edit", ErrorCode::invalid_edit)
      .value("shape_mismatch", ErrorCode::shape_mismatch)
      .value("unsupported", ErrorCode::unsupported)
      .value("limit_exceeded", ErrorCode::limit_exceeded)
      .value("io", ErrorCode::io)
      .value("plugin", ErrorCode::plugin)
      .value("runtime_unavailable", ErrorCode::runtime_unavailable)
      .value("runtime_failure", ErrorCode::runtime_failure)
      .value("verification_failed", ErrorCode::verification_failed);

  error_class = PyErr_NewExceptionWithDoc(
      "onnx_surgeon.Error", "Where, what, and what to do about it.", nullptr, nullptr);
  error_class.attr("code") = ErrorCode::invalid_argument;
  error_class.attr("message") = "";
  error_class.attr("hint") = "";
  module.attr("Error") = error_class;
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      set_python_error(error);
    }
  });
}

Model model_from_bytes(const nb::bytes& data, const std::optional<Path>& folder) {
  return from_bytes({data.c_str(), data.size()}, folder.value_or(Path()));
}

nb::bytes model_to_bytes(const Model& model) {
  const std::string data = to_bytes(model);
  return nb::bytes(data.data(), data.size());
}

void bind_io(nb::module_& module) {
  nb::enum_<WeightStorage>(module, "WeightStorage", "Where large weights are saved.")
      .value("automatic", WeightStorage::automatic)
      .value("embedded", WeightStorage::embedded)
      .value("external", WeightStorage::external)
      .value("keep_external", WeightStorage::keep_external);

  nb::class_<SavedFiles>(module, "SavedFiles", "Where a save has left the weights.")
      .def_ro("data_files", &SavedFiles::data_files)
      .def_ro("old_data_files", &SavedFiles::old_data_files,
              "Those of the replaced model, which the new one does not use.");

  module.def(
      "load", [](const Path& path, bool mapped) { return load(path, {.mapped = mapped}); },
      "path"_a, nb::kw_only(), "mapped"_a = false, nb::call_guard<nb::gil_scoped_release>(),
      "Reads a model, into memory unless `mapped`. External data stays in its files.");
  module.def(
      "save",
      [](const Model& model, const Path& path, WeightStorage weights, bool replace_data) {
        return save(model, path, {.weights = weights, .replace_data = replace_data});
      },
      "model"_a, "path"_a, nb::kw_only(), "weights"_a = SaveOptions().weights,
      "replace_data"_a = false,
      "Writes a model so that the old file or the new one is whole at every moment.");
  module.def("from_bytes", model_from_bytes, "data"_a, "folder"_a = nb::none(),
             "Reads a serialised ModelProto. External data is looked for in `folder`.");
  module.def("to_bytes", model_to_bytes, "model"_a,
             "A serialised ModelProto, with every weight inside.");
  module.def("from_text", from_text, "text"_a, "Parses ONNX text.");
  module.def("to_text", to_text, "model"_a,
             "ONNX text, for reading. It leaves out what text cannot hold.");
  module.def(
      "from_proto",
      [](const ModelProto& proto, const std::optional<Path>& folder) {
        return model_from_bytes(nb::bytes(proto.attr("SerializeToString")()), folder);
      },
      "proto"_a, "folder"_a = nb::none(),
      "Copies a ModelProto. External data is looked for in `folder`.");
  module.def(
      "to_proto",
      [](const Model& model) {
        const nb::object parse = nb::module_::import_("onnx").attr("load_model_from_string");
        return nb::borrow<ModelProto>(parse(model_to_bytes(model)));
      },
      "model"_a, "A ModelProto with every weight inside, up to 2 GiB.");
  module.def("check", check, "model"_a, "Runs ONNX's full checker, without reading the weights.");
}

}  // namespace

void set_python_error(const Error& error) {
  // A path in a message need not be UTF-8.
  const auto text = [](std::string_view bytes) {
    return nb::bytes(bytes.data(), bytes.size()).attr("decode")("utf-8", "backslashreplace");
  };
  const nb::object raised = error_class(text(error.what()));
  raised.attr("code") = error.code();
  raised.attr("message") = text(error.message());
  raised.attr("hint") = text(error.hint());
  PyErr_SetObject(error_class.ptr(), raised.ptr());
}

}  // namespace onnx_surgeon::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the parameter is the macro's.
NB_MODULE(onnx_surgeon, python_module) {
  using namespace onnx_surgeon::python;
  nb::set_leak_warnings(false);
  onnx_surgeon::set_caller_language(onnx_surgeon::Language::python);
  python_module.doc() = "ONNX graph surgery.";
  python_module.attr("__version__") = onnx_surgeon::version();
  bind_errors(python_module);
  bind_tensors(python_module);
  bind_graph(python_module);
  bind_io(python_module);
  bind_runtime(python_module);
  bind_analysis(python_module);
  bind_targets(python_module);
  bind_descriptions(python_module);
  bind_pictures(python_module);
  bind_passes(python_module);
}
