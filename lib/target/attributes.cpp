#include "target/attributes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "onnx_surgeon/signature.h"

namespace onnx_surgeon::detail {
namespace {

std::vector<double> numbers_of(const Attribute& attribute) {
  if (const auto* one = attribute.get_if<std::int64_t>()) return {static_cast<double>(*one)};
  if (const auto* one = attribute.get_if<float>()) return {*one};
  if (const auto* list = attribute.get_if<Ints>()) return {list->begin(), list->end()};
  if (const auto* list = attribute.get_if<std::vector<float>>())
    return {list->begin(), list->end()};
  return {};
}

bool fits_choice(const Attribute& attribute, const AttributeRule::Choice& choice) {
  if (const auto* word = attribute.get_if<std::string>()) return *word == choice.word;
  const std::vector<double> numbers = numbers_of(attribute);
  return !numbers.empty() && std::ranges::equal(numbers, choice.numbers, is_close);
}

const Signature* signature_of(const Node& node) {
  return node.is_standard() ? find_signature(node.op_type(), node.opset()) : nullptr;
}

/// The attribute or its default. Those of a window have defaults that no schema can state.
std::optional<Attribute> setting_of(const Node& node, const std::string& name,
                                    const Inference& facts) {
  if (const Attribute* own = node.attribute(name)) return *own;
  const Signature* signature = signature_of(node);
  if (!signature || !signature->attributes.contains(name)) return std::nullopt;
  const std::size_t rank = facts.type(node.input(0)).rank().value_or(0);
  const auto weights = facts.type(node.input(1)).sizes();
  if (rank > 2 && (name == "strides" || name == "dilations"))
    return Attribute(name, Ints(rank - 2, 1));
  if (rank > 2 && name == "pads" && node.string_attribute("auto_pad", "NOTSET") == "NOTSET") {
    return Attribute(name, Ints(2 * (rank - 2), 0));
  }
  if (name == "kernel_shape" && weights && weights->size() > 2) {
    return Attribute(name, Ints(weights->begin() + 2, weights->end()));
  }
  return signature->attributes.at(name).fallback;
}

/// Where a later opset added the attribute, the node behaves as that one's default says.
std::optional<Attribute> later_default(const Node& node, const std::string& name) {
  const Signature* own = signature_of(node);
  if (!own || own->attributes.contains(name)) return std::nullopt;
  for (int opset = node.opset() + 1; opset <= newest_opset(); ++opset) {
    const Signature* later = find_signature(node.op_type(), opset);
    if (later && later->attributes.contains(name)) return later->attributes.at(name).fallback;
  }
  return std::nullopt;
}

}  // namespace

bool is_close(double actual, double wanted) {
  return std::abs(actual - wanted) <= (wanted == std::round(wanted) ? 0 : 1e-4 * std::abs(wanted));
}

std::string passed_bound(const std::vector<double>& numbers, const Bounds& bounds) {
  for (const double number : numbers) {
    if (number >= bounds.min && number <= bounds.max) continue;
    if (bounds.min == bounds.max) return fmt::format("not {}", bounds.min);
    return number < bounds.min ? fmt::format("below {}", bounds.min)
                               : fmt::format("above {}", bounds.max);
  }
  return {};
}

std::string attribute_violation(const AttributeRule& rule, const Node& node,
                                const Inference& facts) {
  const auto says = [&](const std::string& what) {
    return fmt::format("attribute {} is {}", quote(rule.name), what);
  };
  if (rule.omitted) return node.attribute(rule.name) ? says("set") : "";
  auto setting = setting_of(node, rule.name, facts);
  if (!setting) setting = later_default(node, rule.name);
  if (rule.choices.empty()) {
    const std::string passed =
        setting && rule.bounds ? passed_bound(numbers_of(*setting), *rule.bounds) : "";
    return passed.empty() ? "" : says(passed);
  }
  if (!setting) return says("not set");
  const auto fits = [&](const auto& choice) { return fits_choice(*setting, choice); };
  return std::ranges::any_of(rule.choices, fits) ? "" : says(to_string(*setting));
}

}  // namespace onnx_surgeon::detail
