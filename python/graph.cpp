// Values, nodes, graphs and models, and the Builder.

#include <nanobind/stl/pair.h>

#include "bindings.h"
#include "onnx_surgeon/inference.h"

namespace onnx_surgeon::python {
namespace {

/// The inputs or outputs of a node, with None for the omitted ones.
using Slots = std::vector<std::optional<Value>>;

class Anything : public nb::object {
  NB_OBJECT_DEFAULT(Anything, object, "typing.Any", is_any_object)
};

std::optional<Value> or_none(Value value) { return value ? std::optional(value) : std::nullopt; }

Slots slots_of(const std::vector<Value>& values) {
  Slots slots;
  slots.reserve(values.size());
  for (const Value& value : values) slots.push_back(or_none(value));
  return slots;
}

std::vector<Value> values_of(const Slots& slots) {
  std::vector<Value> values;
  values.reserve(slots.size());
  for (const auto& slot : slots) values.push_back(slot.value_or(Value()));
  return values;
}

Value present(Value value, const Node& node, const std::string& side, std::size_t index) {
  if (value) return value;
  throw Error(ErrorCode::not_found, "it has no " + side + " " + std::to_string(index)).at(node);
}

Attributes attributes_of(const Named<Anything>& contents) {
  Attributes attributes;
  attributes.reserve(contents.size());
  for (const auto& [name, content] : contents) attributes.push_back(to_attribute(name, content));
  return attributes;
}

Named<int> versions_of(const std::vector<Opset>& opsets) {
  Named<int> versions;
  versions.reserve(opsets.size());
  for (const Opset& opset : opsets) versions.emplace_back(opset.domain, opset.version);
  return versions;
}

template <class Owner>
void bind_metadata(nb::class_<Owner>& type) {
  type.def_prop_rw("metadata", &Owner::metadata, &Owner::set_metadata, nb::rv_policy::copy);
}

template <class Handle>
void bind_handle(nb::class_<Handle>& type) {
  bind_metadata(type);
  type.def_prop_ro("name", &Handle::name)
      .def("rename", &Handle::rename, "name"_a)
      .def_prop_ro("graph", &Handle::graph)
      .def_prop_ro("is_erased", &Handle::is_erased)
      .def("__eq__", &Handle::operator==, nb::is_operator(), equality)
      .def("__hash__", [](const Handle& handle) { return std::hash<Handle>()(handle); });
}

void bind_value(nb::class_<Value>& type) {
  bind_handle(type);
  type.def_prop_rw("type", &Value::type, &Value::set_type, nb::rv_policy::copy,
                   "As declared, which may be absent or wrong. Inference gives what is certain.")
      .def_prop_ro("dtype", &Value::dtype)
      .def_prop_ro("shape", &Value::shape)
      .def_prop_ro("producer", &Value::producer)
      .def_prop_ro(
          "uses",
          [](const Value& value) {
            std::vector<std::pair<Node, std::size_t>> uses;
            for (const Use& use : value.uses()) uses.emplace_back(use.node, use.index);
            return uses;
          },
          "Each reading node with the index of its input, in no set order.")
      .def_prop_ro("is_input", &Value::is_input)
      .def_prop_ro("is_output", &Value::is_output)
      .def_prop_ro("constant", &Value::constant, "The contents, if nothing can change them.")
      .def_prop_ro("initializer", &Value::initializer, "The weight, or an input's default.")
      .def_prop_ro("sparse_initializer", &Value::sparse_initializer)
      .def(
          "set_initializer",
          [](const Value& value, const ArrayLike& array) {
            value.set_initializer(to_tensor(array));
          },
          "array"_a)
      .def("replace_uses_with", &Value::replace_uses_with, "other"_a,
           "Makes every reader read `other`, except the new nodes that compute `other`.")
      .def("__repr__", [](const Value& value) {
        if (value.is_erased()) return std::string("<erased value>");
        return "<value " + quote(value.name()) + " " + to_string(value.type()) + ">";
      });
}

void bind_node(nb::class_<Node>& type) {
  bind_handle(type);
  type.def_prop_ro("op_type", &Node::op_type)
      .def_prop_ro("domain", &Node::domain)
      .def("set_operator", &Node::set_operator, "op_type"_a, "domain"_a = "")
      .def_prop_ro("inputs", [](const Node& node) { return slots_of(node.inputs()); })
      .def_prop_ro("outputs", [](const Node& node) { return slots_of(node.outputs()); })
      .def(
          "input",
          [](const Node& node, std::size_t i) { return present(node.input(i), node, "input", i); },
          "index"_a = 0)
      .def(
          "output",
          [](const Node& node, std::size_t i) {
            return present(node.output(i), node, "output", i);
          },
          "index"_a = 0)
      .def(
          "set_input",
          [](const Node& node, std::size_t index, std::optional<Value> value) {
            node.set_input(index, value.value_or(Value()));
          },
          "index"_a, "value"_a.none())
      .def(
          "set_inputs",
          [](const Node& node, const Slots& values) { node.set_inputs(values_of(values)); },
          "values"_a)
      .def_prop_ro(
          "attributes",
          [](const Node& node) {
            Named<Anything> contents;
            for (const Attribute& attribute : node.attributes()) {
              contents.emplace_back(attribute.name(), nb::borrow<Anything>(content_of(attribute)));
            }
            return contents;
          },
          "A copy: use set_attribute to change one.")
      .def(
          "set_attribute",
          [](const Node& node, std::string name, nb::handle content) {
            node.set_attribute(to_attribute(std::move(name), content));
          },
          "name"_a, "content"_a)
      .def("remove_attribute", &Node::remove_attribute, "name"_a)
      .def_prop_ro("subgraphs", &Node::subgraphs)
      .def("add_subgraph", &Node::add_subgraph, "attribute"_a)
      .def("erase", &Node::erase, "Raises while an output is in use.")
      .def("__repr__", [](const Node& node) {
        return "<" + (node.is_erased() ? "erased node" : describe(node)) + ">";
      });
}

void bind_graph_class(nb::class_<Graph>& type) {
  bind_metadata(type);
  type.def_prop_ro("name", &Graph::name)
      .def("rename", &Graph::rename, "name"_a)
      .def_prop_ro("model", &Graph::model, nb::rv_policy::none)
      .def_prop_ro("owner", &Graph::owner, "The node that holds this subgraph.")
      .def_prop_ro(
          "nodes",
          [](const Graph& graph) {
            const NodeList nodes = graph.nodes();
            return std::vector<Node>(nodes.begin(), nodes.end());
          },
          "A new list, so any edit is safe in a loop over it.")
      .def_prop_ro("inputs", &Graph::inputs)
      .def_prop_ro("outputs", &Graph::outputs)
      .def_prop_ro("initializers", &Graph::initializers)
      .def("input", &Graph::input, "name"_a)
      .def("output", &Graph::output, "name"_a)
      .def("value", &Graph::value, "name"_a)
      .def("node", &Graph::node, "name"_a)
      .def(
          "find_value",
          [](const Graph& graph, std::string_view name) { return or_none(graph.find_value(name)); },
          "name"_a)
      .def("add_input", &Graph::add_input, "name"_a, "type"_a)
      .def("remove_input", &Graph::remove_input, "input"_a)
      .def("reorder_inputs", &Graph::reorder_inputs, "inputs"_a)
      .def("add_output", &Graph::add_output, "value"_a)
      .def("remove_output", &Graph::remove_output, "value"_a)
      .def("set_outputs", &Graph::set_outputs, "values"_a)
      .def("remove_initializer", &Graph::remove_initializer, "value"_a);
}

void bind_builder(nb::module_& module) {
  nb::class_<Builder>(module, "Builder", "Adds nodes at one place in a graph, each after the last.")
      .def_static("at_start", &Builder::at_start, "graph"_a)
      .def_static("at_end", &Builder::at_end, "graph"_a)
      .def_static("before", &Builder::before, "node"_a)
      .def_static("after", &Builder::after, "node"_a)
      .def_prop_ro("graph", &Builder::graph)
      .def(
          "op",
          [](Builder& build, std::string op_type, const Slots& inputs, const nb::kwargs& named) {
            return build.op(std::move(op_type), values_of(inputs),
                            attributes_of(nb::cast<Named<Anything>>(named)));
          },
          nb::sig("def op(self, op_type: str, inputs: collections.abc.Sequence[Value | None], /, "
                  "**attributes: object) -> Value"),
          "Adds a standard operator, and returns its first result.")
      .def(
          "node",
          [](Builder& build, std::string op_type, const Slots& inputs,
             const Named<Anything>& attributes, std::size_t output_count, std::string domain,
             std::string name, bool unchecked) {
            return build.node({std::move(op_type), values_of(inputs), attributes_of(attributes),
                               output_count, std::move(domain), std::move(name), "", unchecked});
          },
          "op_type"_a, "inputs"_a, "attributes"_a = nb::dict(), nb::kw_only(), "output_count"_a = 1,
          "domain"_a = "", "name"_a = "", "unchecked"_a = false,
          "Adds any node. Unless `unchecked`, it refuses an operator or attribute that the opset "
          "lacks.")
      .def(
          "constant",
          [](Builder& build, const ArrayLike& array, std::string_view name) {
            return build.constant(to_tensor(array), name);
          },
          "array"_a, "name"_a = "const")
      .def("scalar", &Builder::scalar, "value"_a, "dtype"_a)
      .def(
          "splice",
          [](Builder& build, const Graph& source, const Named<Value>& inputs) {
            ValueMap values;
            for (const auto& [name, value] : inputs) values[source.input(name)] = value;
            return build.splice(source, values);
          },
          "source"_a, "inputs"_a,
          "Copies a graph of any model, feeding its inputs by name, and returns its outputs.");
}

/// An Inference that refuses the values of other models, which C++ callers are trusted not to pass.
class Facts {
 public:
  explicit Facts(const Model& model) : model_(&model), inference_(model) {}

  Type type(const Value& value) const { return inference_.declarable_type(own(value)); }
  std::optional<Tensor> constant(const Value& value) const {
    return inference_.constant(own(value));
  }

 private:
  Value own(const Value& value) const {
    if (&model_of(value) == model_) return value;
    throw Error(ErrorCode::invalid_argument, "it belongs to another model").at(value);
  }

  const Model* model_;
  Inference inference_;
};

/// A Transaction that lasts for a `with` block.
struct Scope {
  Model* model;
  std::optional<Transaction> open{};
};

void bind_model(nb::module_& module, nb::class_<Model>& type) {
  nb::class_<Function>(module, "Function", "An operator that a model defines for itself.")
      .def_prop_ro("domain", &Function::domain)
      .def_prop_ro("name", &Function::name)
      .def_prop_ro("overload", &Function::overload)
      .def_prop_ro("body", &Function::body);

  bind_metadata(type);
  type.def(nb::init<int>(), "opset"_a = 17)
      .def("clone", &Model::clone, "An independent copy that shares the weights' bytes.")
      .def_prop_ro("graph", &Model::graph)
      .def_prop_ro("graphs", &Model::graphs, "The main graph, function bodies and subgraphs.")
      .def_prop_ro("functions", &Model::functions)
      .def_prop_ro("ir_version", &Model::ir_version)
      .def_prop_ro("opsets", [](const Model& model) { return versions_of(model.opsets()); })
      .def("set_opset", &Model::set_opset, "domain"_a, "version"_a,
           "Changes the import alone. passes.set_opset converts the nodes too.");

  nb::class_<Facts>(module, "Inference", "What is certain of a model's values, until it is edited.")
      .def(nb::init<const Model&>(), "model"_a, nb::keep_alive<1, 2>())
      .def("type", &Facts::type, "value"_a)
      .def("constant", &Facts::constant, "value"_a);

  nb::class_<Scope>(module, "Transaction", "Undoes the edits of a `with` block that raises.")
      .def(
          "__init__", [](Scope* self, Model& model) { new (self) Scope{&model}; }, "model"_a,
          nb::keep_alive<1, 2>())
      .def("__enter__",
           [](Scope& scope) {
             if (scope.open)
               throw Error(ErrorCode::invalid_edit, "the transaction is open already");
             scope.open.emplace(*scope.model);
           })
      .def(
          "__exit__",
          [](Scope& scope, const nb::args& raised) {
            if (scope.open && !raised.empty() && raised[0].is_none()) scope.open->commit();
            scope.open.reset();
          },
          nb::sig("def __exit__(self, *raised: object) -> None"));
}

/// A dict class that refuses to change, as nothing would come of changing a copy. Never released.
nb::handle read_only_dict() {
  const nb::module_ builtins = nb::module_::import_("builtins");
  nb::dict members;
  for (const char* name : {"__setitem__", "__delitem__", "__ior__", "clear", "pop", "popitem",
                           "setdefault", "update"}) {
    members[name] = nb::cpp_function([](const nb::args&, const nb::kwargs&) {
      throw nb::type_error(
          "metadata is immutable; write owner.metadata = Metadata(old.doc_string, "
          "{**old.properties, key: value})");
    });
  }
  // Its copies are plain dictionaries.
  members["__reduce__"] = nb::cpp_function(
      [](const nb::dict& self) {
        return nb::make_tuple(nb::handle(reinterpret_cast<PyObject*>(&PyDict_Type)),
                              nb::make_tuple(self.attr("copy")()));
      },
      nb::is_method());
  return builtins.attr("type")("Properties", nb::make_tuple(builtins.attr("dict")), members)
      .release();
}

}  // namespace

void bind_graph(nb::module_& module) {
  nb::class_<Metadata>(module, "Metadata", "Immutable: assign a new one to change it.")
      .def(nb::init<std::string, Named<std::string>>(), "doc_string"_a = "",
           "properties"_a = nb::dict())
      .def_ro("doc_string", &Metadata::doc_string)
      .def_prop_ro(
          "properties",
          [type = read_only_dict()](const Metadata& metadata) { return type(metadata.properties); },
          nb::sig("def properties(self) -> collections.abc.Mapping[str, str]"));

  nb::class_<Value> value(module, "Value", "A graph input, a weight or a node's result.");
  nb::class_<Node> node(module, "Node", "One operation. Make one with a Builder.");
  nb::class_<Graph> graph(module, "Graph", "A main graph, a function's body or a subgraph.");
  nb::class_<Model> model(module, "Model", "A graph with its functions and metadata.");
  bind_value(value);
  bind_node(node);
  bind_graph_class(graph);
  bind_builder(module);
  bind_model(module, model);
}

}  // namespace onnx_surgeon::python
