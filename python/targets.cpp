// Checking a model against a target.

#include <nanobind/stl/filesystem.h>

#include "bindings.h"
#include "onnx_surgeon/passes/target.h"

namespace onnx_surgeon::python {

void bind_targets(nb::module_& module) {
  nb::class_<Objection>(module, "Objection", "One cause for which a target refuses a model.")
      .def_ro("cause", &Objection::cause)
      .def_ro("subjects", &Objection::subjects, "The nodes, inputs or outputs, in words.")
      .def_ro("nodes", &Objection::nodes, "Their names, or those of their first outputs.")
      .def_ro("repair", &Objection::repair, "What passes.target would do; empty if nothing helps.")
      .def_ro("needs_dequantize", &Objection::needs_dequantize)
      .def_ro("note", &Objection::note);
  nb::class_<TargetCheck>(module, "TargetCheck", "What a target would refuse in a model.")
      .def_ro("target", &TargetCheck::target)
      .def_ro("release", &TargetCheck::release)
      .def_ro("checked", &TargetCheck::checked)
      .def_ro("objections", &TargetCheck::objections)
      .def_ro("doubts", &TargetCheck::doubts, "Conditions that were taken as met.");
  module.def(
      "check_target",
      [](const Model& model, const std::filesystem::path& target) {
        return check_target(model, load_target(target));
      },
      "model"_a, "target"_a, "What a built-in target, or one in a YAML file, would refuse.");
  module.def("builtin_targets", builtin_targets, "The names of the targets that are built in.");
}

}  // namespace onnx_surgeon::python
