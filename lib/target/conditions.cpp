#include "target/conditions.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "onnx_surgeon/toolkit.h"
#include "target/attributes.h"

namespace onnx_surgeon::detail {
namespace {

bool has_type(const TypeSet& types, const Type& type) {
  return type.is_tensor() ? std::ranges::count(types.elements, type.dtype()) > 0
                          : std::ranges::count(types.containers, type.kind()) > 0;
}

std::string name_of_type(const Type& type) {
  switch (type.kind()) {
    case Type::Kind::tensor:
      return to_string(type.dtype());
    case Type::Kind::sequence:
      return "a sequence";
    case Type::Kind::optional:
      return "an optional";
    case Type::Kind::map:
      return "a map";
    default:
      return to_string(type);
  }
}

bool is_per_channel(const Type& operand, const Type& result) {
  const auto sizes = operand.sizes();
  if (!sizes || !result.rank() || sizes->size() > *result.rank()) return false;
  const std::size_t missing = *result.rank() - sizes->size();
  for (std::size_t axis = 0; axis < sizes->size(); ++axis) {
    if ((*sizes)[axis] != 1 && axis + missing != 1) return false;
  }
  return true;
}

bool has_other_number(const Shape& a, const Shape& b) {
  return !std::ranges::equal(
      a, b, [](const Dim& x, const Dim& y) { return !x.size() || !y.size() || x == y; });
}

/// `shape`, with any size along the node's axis.
Shape open_along_axis(Shape shape, const Node& node) {
  if (const auto axis = normalize_axis(node.int_attribute("axis", 0), shape.size()))
    shape[*axis] = Dim();
  return shape;
}

double count_of_elements(const Ints& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies<double>());
}

bool makes_size_list(const Node& node, const Inference& facts) {
  const auto is_computed = [](Value input) { return input && !input.constant(); };
  const Value result = node.output();
  return facts.type(result).rank() == 1U && facts.dtype(result) == DataType::int64 &&
         facts.elements(result) && std::ranges::any_of(node.inputs(), is_computed);
}

/// What the rule's type variables allow at one of the node's inputs or outputs, or null.
const TypeSet* variable_at(const OperatorRule& rule, const Node& node,
                           FormalParameters Signature::* side, std::size_t index) {
  if (rule.type_variables.empty()) return nullptr;
  const Signature* signature = find_signature(node.op_type(), node.opset());
  const FormalParameter* parameter = signature ? (signature->*side).at(index) : nullptr;
  if (!parameter) return nullptr;
  const auto found = rule.type_variables.find(parameter->type_variable);
  return found == rule.type_variables.end() ? nullptr : &found->second;
}

}  // namespace

std::vector<std::string> names_of_operator(const Node& node) {
  const std::string domain = node.is_standard() ? "" : node.domain();
  std::vector<std::string> names{domain + "::" + node.op_type(), "*::" + node.op_type()};
  if (node.is_standard()) names.push_back(node.op_type());
  return names;
}

struct Conditions::Subject {
  Value value;
  Type type;
  /// "input" or "output".
  std::string_view side;
  std::size_t index = 0;
  Violations* found;

  void object(const std::string& reason, Violation::Kind kind = Violation::Kind::other) const {
    const std::string name = side.empty() ? "it" : fmt::format("{} {}", side, index);
    found->push_back({.reason = name + " " + reason, .kind = kind, .index = index});
  }
  void doubt(const std::string& reason) const {
    object(reason);
    found->back().is_doubt = true;
  }
};

Type Conditions::type_of(Value value) const {
  const Type& inferred = facts_.type(value);
  return inferred.shape() ? inferred : facts_.declarable_type(value);
}

void Conditions::check_type(Subject& subject, const TypeSet& allowed) const {
  const Type& type = subject.type;
  if (allowed.empty() || has_type(allowed, type)) return;
  if (!type.is_known() || (type.is_tensor() && type.dtype() == DataType::undefined)) {
    subject.doubt("has no known type");
  } else {
    subject.object("is " + name_of_type(type));
  }
}

void Conditions::check_rank(Subject& subject) const {
  if (target_.max_rank && subject.type.rank() > target_.max_rank)
    subject.object(fmt::format("has a rank above {}", *target_.max_rank));
}

void Conditions::check_shape(Subject& subject, const InputRule& rule, const Node& node) const {
  const Type& type = subject.type;
  if (!rule.ranks.empty() && !type.rank()) {
    subject.doubt("has no known rank");
  } else if (!rule.ranks.empty() && !std::ranges::count(rule.ranks, std::ssize(*type.shape()))) {
    subject.object(fmt::format("has rank {}, not {}", *type.rank(), fmt::join(rule.ranks, " or ")));
  }
  for (std::size_t axis = 0; axis < std::min(rule.sizes.size(), type.rank().value_or(0)); ++axis) {
    const auto size = (*type.shape())[axis].size();
    const std::string passed =
        size ? passed_bound({static_cast<double>(*size)}, rule.sizes[axis]) : "";
    if (!passed.empty())
      subject.object(fmt::format("has a size on axis {} that is {}", axis, passed));
  }
  if (rule.fixed_shape && !type.sizes()) subject.object("has no fixed shape");
  if (rule.max_elements && !type.sizes()) {
    subject.doubt("has no known size");
  } else if (rule.max_elements &&
             count_of_elements(*type.sizes()) > static_cast<double>(*rule.max_elements)) {
    subject.object("has more than " + counted(*rule.max_elements, "element"));
  }
  if (rule.per_channel && !is_per_channel(type, facts_.type(node.output())))
    subject.object("is not per channel");
  if (const Value other = rule.same_shape_as ? node.input(*rule.same_shape_as) : Value()) {
    const auto& shape = facts_.shape(other);
    if (!shape || !type.shape()) {
      subject.doubt("has no known shape");
    } else if (has_other_number(rule.except_axis ? open_along_axis(*shape, node) : *shape,
                                *type.shape())) {
      subject.object(fmt::format("has another shape than input {}", *rule.same_shape_as));
    }
  }
}

void Conditions::check_contents(Subject& subject, const InputRule& rule) {
  using enum Violation::Kind;
  const Value input = subject.value;
  if (rule.shapes_only && data_.reaches(input)) subject.object("depends on the data");
  if (!rule.stored && !rule.constant && !rule.value && !rule.bounds) return;
  const auto constant = facts_.constant(input);
  if (rule.stored && !input.initializer() && !input.constant()) {
    subject.object(input.is_input() ? "is fed, not stored" : "is computed, not stored",
                   computed_input);
  } else if ((rule.constant || rule.value) && !constant) {
    subject.object(input.initializer()
                       ? "is a default, not a constant (" + spell_pass("simplify") + " with " +
                             spell_flag("freeze-initializers") + " makes it one)"
                       : "is not a constant",
                   computed_input);
  } else if (rule.value && (constant->size() != 1 || !constant->is_plain() ||
                            !is_close(constant->to_doubles()[0], *rule.value))) {
    subject.object(fmt::format("is not {}", *rule.value));
  }
  const auto known = constant ? constant : input.initializer();
  if (!rule.bounds || !known || !known->is_plain()) return;
  if (const std::string passed = passed_bound(known->to_doubles(), *rule.bounds); !passed.empty())
    subject.object("is " + passed);
}

Violations Conditions::check_inputs(const OperatorRule& rule, const Node& node,
                                    const std::vector<Value>& inputs,
                                    const std::vector<Value>& results) {
  static const InputRule anything;
  Violations found;
  for (std::size_t index = 0; index < std::max(rule.inputs.size(), inputs.size()); ++index) {
    const InputRule& own = index < rule.inputs.size() ? rule.inputs[index] : anything;
    const Value input = index < inputs.size() ? inputs[index] : Value();
    Subject subject{input, input ? type_of(input) : Type(), "input", index, &found};
    if (own.from && input != results[*own.from]) subject.object("is not the pattern's");
    if (!input && own.value) subject.object("is omitted");
    if (input && own.omitted) subject.object("is given");
    if (!input || own.omitted) continue;

    const TypeSet* variable = variable_at(rule, node, &Signature::inputs, index);
    if (variable) check_type(subject, *variable);
    if (index == 0) check_type(subject, rule.data.types);
    check_type(subject, own.types);
    if (!variable && own.types.empty() && !has_type(rule.data.types, subject.type) &&
        (index > 0 || rule.data.types.empty())) {
      check_type(subject, target_.types);
    }
    if (index == 0) check_shape(subject, rule.data, node);
    check_shape(subject, own, node);
    check_rank(subject);
    check_contents(subject, own);
  }
  return found;
}

void Conditions::check_outputs(const OperatorRule& rule, const Node& node,
                               Violations& found) const {
  const std::size_t allowed = rule.max_outputs.value_or(node.output_count());
  const std::size_t before = found.size();
  for (std::size_t index = allowed; index < node.output_count(); ++index) {
    if (node.output(index) && node.output(index).use_count() > 0)
      found.push_back({fmt::format("output {} is used", index), Violation::Kind::used_output});
  }
  if (found.size() == before && allowed < node.output_count()) {
    found.push_back({.reason = "it has more than " + counted(allowed, "output"),
                     .kind = Violation::Kind::unread_outputs,
                     .index = allowed});
  }
  for (std::size_t index = 0; index < std::min(allowed, node.output_count()); ++index) {
    const Value output = node.output(index);
    if (!output) continue;
    Subject subject{output, type_of(output), "output", index, &found};
    const TypeSet* variable = variable_at(rule, node, &Signature::outputs, index);
    const auto is_alike = [&](Value input) {
      const Type& type = facts_.type(input);
      return type.kind() == subject.type.kind() && type.dtype() == subject.type.dtype();
    };
    check_type(subject, rule.output_types);
    // A type that an input has too was judged there.
    if (!is_alike(node.input(0)) && !is_alike(node.input(1))) {
      if (variable) check_type(subject, *variable);
      // Constants are judged where they are read.
      if (!variable && rule.output_types.empty() && !node.is("Constant"))
        check_type(subject, target_.types);
    }
    if (found.empty() && has_type(target_.io_only_types, subject.type) && !node.is("Constant") &&
        (!output.is_output() || output.graph().owner())) {
      subject.object("is " + name_of_type(subject.type) + " inside the model");
    }
    check_rank(subject);
  }
}

Violations Conditions::violations(const OperatorRule& rule, const Node& node,
                                  const std::vector<Value>& results) {
  Violations found;
  for (const AttributeRule& attribute : rule.attributes) {
    std::string reason = attribute_violation(attribute, node, facts_);
    if (!reason.empty()) found.push_back({.reason = std::move(reason)});
  }
  std::vector<Value> inputs = node.inputs();
  Violations of_inputs = check_inputs(rule, node, inputs, results);
  if (!of_inputs.empty() && inputs.size() == 2 && has_trait(node, Trait::commutative)) {
    std::swap(inputs[0], inputs[1]);
    if (check_inputs(rule, node, inputs, results).empty()) of_inputs.clear();
  }
  std::ranges::move(of_inputs, std::back_inserter(found));
  check_outputs(rule, node, found);
  if (!target_.data_dependent_sizes && data_.sets_size_of(node)) {
    found.push_back({.reason = "the size of its result depends on the data"});
  } else if (!target_.sizes_from_floats && floats_.sets_size_of(node)) {
    found.push_back({.reason = "the size of its result is computed from floating-point data"});
  }
  if (!rule.size_lists && makes_size_list(node, facts_))
    found.push_back({.reason = "its result is a list of sizes"});
  for (Violation& violation : found) violation.note = printable(rule.note);
  return found;
}

Violations Conditions::interface_violations(Value value) {
  Violations found;
  Subject subject{value, type_of(value), "", 0, &found};
  check_type(subject, target_.io_types.empty() ? target_.types : target_.io_types);
  check_rank(subject);
  if (!target_.open_sizes && value.is_input() && !subject.type.sizes()) {
    subject.object("has open sizes");
    found.back().note = spell_pass("set-shapes") + " fixes them";
  }
  return found;
}

}  // namespace onnx_surgeon::detail
