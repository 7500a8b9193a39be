// Looking at models without running them: the census, diff, and choosing nodes.

#include <nanobind/stl/map.h>

#include "bindings.h"
#include "onnx_surgeon/census.h"
#include "onnx_surgeon/diff.h"
#include "onnx_surgeon/inspect.h"

namespace onnx_surgeon::python {
namespace {

void bind_census(nb::module_& module) {
  nb::class_<WeightTotal>(module, "WeightTotal")
      .def_ro("tensors", &WeightTotal::tensors)
      .def_ro("elements", &WeightTotal::elements)
      .def_ro("bytes", &WeightTotal::bytes);
  nb::class_<Weight>(module, "Weight")
      .def_ro("name", &Weight::name)
      .def_ro("tensor", &Weight::tensor);
  nb::class_<Census>(module, "Census", "Totals over every graph. Constant nodes count as weights.")
      .def_ro("nodes", &Census::nodes)
      .def_ro("operators", &Census::operators, "A custom operator is domain::Op.")
      .def_ro("weights", &Census::weights)
      .def_ro("weights_by_type", &Census::weights_by_type)
      .def_ro("largest_weights", &Census::largest_weights)
      .def_ro("attribute_bytes", &Census::attribute_bytes);
  module.def("take_census", take_census, "model"_a, "Counts operators and weights, reading none.");
}

void bind_diff(nb::module_& module) {
  nb::enum_<Difference::Kind>(module, "DifferenceKind")
      .value("removed", Difference::Kind::removed)
      .value("added", Difference::Kind::added)
      .value("changed", Difference::Kind::changed);
  nb::class_<Difference>(module, "Difference", "One way in which two models differ.")
      .def_ro("kind", &Difference::kind)
      .def_ro("path", &Difference::path, "Where, from the outside in.")
      .def_ro("before", &Difference::before)
      .def_ro("after", &Difference::after)
      .def_ro("summary", &Difference::summary);
  module.def("diff", diff, "first"_a, "second"_a,
             "Values are matched by name, and nodes by their first output.");
}

void bind_inspection(nb::module_& module) {
  using Words = std::vector<std::string>;
  module.def(
      "select_nodes",
      [](const Model& model, Words operators, Words names, Words around, unsigned depth) {
        return select_nodes(model,
                            {std::move(operators), std::move(names), std::move(around), depth});
      },
      "model"_a, nb::kw_only(), "operators"_a = nb::tuple(), "names"_a = nb::tuple(),
      "around"_a = nb::tuple(), "depth"_a = NodeFilter().depth,
      "The nodes of every graph that pass each filter. `operators` and `names` are globs.");
  module.def(
      "to_dot",
      [](const Model& model, const std::optional<std::vector<Node>>& nodes) {
        return to_dot(model, nodes ? *nodes : select_nodes(model));
      },
      "model"_a, "nodes"_a = nb::none(), "These nodes, or all, in Graphviz's language.");
  module.def("summary_json", summary_json, "model"_a, "nodes"_a = nb::none(),
             "The interface, the census and any nodes, as `inspect --json` prints them.");
}

}  // namespace

void bind_analysis(nb::module_& module) {
  bind_census(module);
  bind_diff(module);
  bind_inspection(module);
}

}  // namespace onnx_surgeon::python
