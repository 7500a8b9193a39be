// Examining models: the census, the cost, diff, choosing nodes, and reducing.

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>

#include "bindings.h"
#include "onnx_surgeon/census.h"
#include "onnx_surgeon/diff.h"
#include "onnx_surgeon/inspect.h"
#include "onnx_surgeon/reduce.h"

namespace onnx_surgeon::python {
namespace {

void bind_census(nb::module_& module) {
  nb::class_<WeightTotal>(module, "WeightTotal", "How much some weights come to.")
      .def_ro("tensors", &WeightTotal::tensors)
      .def_ro("elements", &WeightTotal::elements)
      .def_ro("bytes", &WeightTotal::bytes);
  nb::class_<Weight>(module, "Weight", "A weight and its name.")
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

void bind_cost(nb::module_& module) {
  nb::class_<UncountedNodes>(module, "UncountedNodes", "Nodes whose multiply-adds are not known.")
      .def_ro("op_type", &UncountedNodes::op_type)
      .def_ro("reason", &UncountedNodes::reason)
      .def_ro("nodes", &UncountedNodes::nodes);
  nb::class_<Cost>(module, "Cost", "What one run of a model costs.")
      .def_ro("inputs", &Cost::inputs, "Those with open sizes, as they were taken to be.")
      .def_ro("multiply_adds", &Cost::multiply_adds, "A lower bound if any are `uncounted`.")
      .def_ro("multiply_adds_by_operator", &Cost::multiply_adds_by_operator)
      .def_ro("uncounted", &Cost::uncounted)
      .def_ro("peak_activation_bytes", &Cost::peak_activation_bytes,
              "A lower bound if there are `unsized_values`.")
      .def_ro("peak_node", &Cost::peak_node)
      .def_ro("unsized_values", &Cost::unsized_values)
      .def_ro("failure", &Cost::failure, "Why nothing could be counted; otherwise empty.");
  module.def(
      "estimate_cost",
      [](const Model& model, Named<Ints> shapes, Named<std::int64_t> dims) {
        return estimate_cost(model, {std::move(shapes), std::move(dims)});
      },
      "model"_a, nb::kw_only(), "shapes"_a = nb::dict(), "dims"_a = nb::dict(),
      "Counts from shapes. A first axis that is still open is taken to be 1.");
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

  nb::class_<DiffCounts>(module, "DiffCounts", "How many things of one kind differ.")
      .def_ro("removed", &DiffCounts::removed)
      .def_ro("added", &DiffCounts::added)
      .def_ro("changed", &DiffCounts::changed);
  nb::class_<DiffSummary>(module, "DiffSummary", "Each pair is the first model's and the second's.")
      .def_ro("inputs", &DiffSummary::inputs)
      .def_ro("outputs", &DiffSummary::outputs)
      .def_ro("weights", &DiffSummary::weights)
      .def_ro("nodes", &DiffSummary::nodes)
      .def_ro("functions", &DiffSummary::functions)
      .def_ro("other", &DiffSummary::other, "Opsets, metadata, annotations and orders.")
      .def_ro("node_count", &DiffSummary::node_count)
      .def_ro("weight_bytes", &DiffSummary::weight_bytes)
      .def_ro("operators", &DiffSummary::operators, "Those whose counts differ.");
  module.def(
      "summarize_diff",
      [](const Model& first, const Model& second) {
        return summarize_diff(first, second, diff(first, second));
      },
      "first"_a, "second"_a, "What `diff --stat` prints.");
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
  module.def(
      "summary_json",
      [](const Model& model, const std::optional<std::vector<Node>>& nodes, Named<Ints> shapes,
         Named<std::int64_t> dims) {
        return summary_json(model, nodes, {std::move(shapes), std::move(dims)});
      },
      "model"_a, "nodes"_a = nb::none(), nb::kw_only(), "shapes"_a = nb::dict(),
      "dims"_a = nb::dict(),
      "The interface, the census, the cost and any nodes, as `inspect --json` prints them.");
}

void bind_reducing(nb::module_& module) {
  using Arrays = nb::typed<nb::dict, nb::str, Array>;
  const auto arrays_by_name = [](const NamedTensors& tensors) {
    Arrays arrays;
    for (const auto& [name, tensor] : tensors) arrays[nb::cast(name)] = to_array(tensor);
    return arrays;
  };
  nb::class_<Reduction>(module, "Reduction", "A model that fails.")
      .def_prop_ro("model", [](Reduction& self) -> Model& { return self.model; })
      .def_prop_ro(
          "inputs", [=](const Reduction& self) { return arrays_by_name(self.inputs); },
          "What its inputs held in the original.")
      .def_ro("nodes", &Reduction::nodes, "Other than Constant, in every graph.")
      .def_ro("runs", &Reduction::runs, "How often the test has been called.")
      .def_ro("warnings", &Reduction::warnings);

  using Test = nb::typed<nb::callable, nb::object(Model, Arrays)>;
  using Progress = nb::typed<nb::callable, nb::object(Reduction, std::string)>;
  module.def(
      "reduce",
      [=](const Model& model, const Test& fails, const Named<ArrayLike>& inputs, Named<Ints> shapes,
          Named<std::int64_t> dims, std::uint64_t seed, bool constants, bool run,
          const std::optional<Progress>& progress) {
        ReduceOptions options{.samples = {.inputs = to_tensors(inputs),
                                          .shapes = std::move(shapes),
                                          .seed = seed,
                                          .dims = std::move(dims)},
                              .constants = constants,
                              .run = run};
        // Python may keep or edit what it is given, so it gets copies.
        if (progress) {
          options.progress = [&](const Reduction& best, std::string_view step) {
            (*progress)(
                Reduction{best.model.clone(), best.inputs, best.nodes, best.runs, best.warnings},
                step);
          };
        }
        const auto test = [&](const Model& candidate, const NamedTensors& fed) {
          const int truth = PyObject_IsTrue(fails(candidate.clone(), arrays_by_name(fed)).ptr());
          if (truth < 0) throw nb::python_error();
          return truth != 0;
        };
        return reduce(model, test, options);
      },
      "model"_a, "fails"_a, nb::kw_only(), "inputs"_a = nb::dict(), "shapes"_a = nb::dict(),
      "dims"_a = nb::dict(), "seed"_a = SampleOptions().seed, "constants"_a = false, "run"_a = true,
      "progress"_a = nb::none(),
      "Shrinks a copy of the model for as long as `fails(model, inputs)` is true. "
      "`progress(best, step)` gets each smaller one.");
}

}  // namespace

void bind_analysis(nb::module_& module) {
  bind_census(module);
  bind_cost(module);
  bind_diff(module);
  bind_inspection(module);
  bind_reducing(module);
}

}  // namespace onnx_surgeon::python
