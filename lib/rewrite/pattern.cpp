#include "onnx_surgeon/pattern.h"

#include <algorithm>
#include <cmath>

#include "onnx_surgeon/signature.h"
#include "onnx_surgeon/traits.h"
#include "rewrite/term.h"

namespace onnx_surgeon {
namespace {

using detail::Term;

bool is_near(double actual, double wanted, DataType dtype) {
  double precision = is_floating(dtype) ? 1e-6 : 0;
  if (dtype == DataType::bfloat16) precision = 4e-3;
  if (dtype == DataType::float16) precision = 5e-4;
  return std::abs(actual - wanted) <= precision * std::abs(wanted);
}

/// The node's attribute, the input that ONNX has made of it, or else its default.
std::optional<Attribute> effective_attribute(const Node& node, const std::string& name,
                                             const Inference& facts) {
  if (const Attribute* given = node.attribute(name)) return *given;
  if (input_for_list(node.op_type(), name, node.opset())) {
    const auto list = facts.ints(node, name);
    return list ? std::optional(Attribute(name, *list)) : std::nullopt;
  }
  const Signature* signature = find_signature(node.op_type(), node.opset());
  if (!signature) return std::nullopt;
  const auto formal = signature->attributes.find(name);
  return formal == signature->attributes.end() ? std::nullopt : formal->second.fallback;
}

bool satisfies(const Attribute& attribute, const detail::AttributeConstraint& constraint) {
  if (const auto* text = std::get_if<std::string>(&constraint.wanted)) {
    return attribute.get_if<std::string>() && attribute.as<std::string>() == *text;
  }
  const auto are_wanted = [&](const auto& numbers, DataType dtype) {
    return std::ranges::equal(numbers, std::get<std::vector<double>>(constraint.wanted),
                              [&](auto actual, double wanted) {
                                return is_near(static_cast<double>(actual), wanted, dtype);
                              });
  };
  if (const auto* one = attribute.get_if<std::int64_t>())
    return are_wanted(Ints{*one}, DataType::int64);
  if (const auto* list = attribute.get_if<Ints>()) return are_wanted(*list, DataType::int64);
  if (const auto* one = attribute.get_if<float>())
    return are_wanted(std::vector{*one}, DataType::float32);
  const auto* list = attribute.get_if<std::vector<float>>();
  return list && are_wanted(*list, DataType::float32);
}

/// Depth-first search, which backs up to try other alternatives and orders.
class Matcher {
 public:
  explicit Matcher(const Inference& facts) : facts_(facts) {}

  struct Goal {
    const Term* term = nullptr;
    Value value{};
    /// The first other input of the same node.
    Value neighbour{};
    bool is_shared = false;
    const Goal* next = nullptr;

    Goal with(const detail::TermPointer& other) const {
      return {other.get(), value, neighbour, is_shared, next};
    }
  };
  struct Binding {
    const Term* term;
    Value value;
  };

  bool solve(const Goal* goal) {
    if (!goal) return are_siblings_right() && is_self_contained();
    if (!goal->value) return false;
    const Term& term = *goal->term;
    switch (term.kind) {
      case Term::Kind::name:
        return solve_name(*goal);
      case Term::Kind::number:
        return is_number(*goal) && solve(goal->next);
      case Term::Kind::call:
        return solve_call(*goal);
      case Term::Kind::sibling:
        // Its name may be bound later.
        siblings_.push_back({&term, goal->value});
        if (solve(goal->next)) return true;
        siblings_.pop_back();
        return false;
      case Term::Kind::choice:
      case Term::Kind::shared:
        break;
    }
    return std::ranges::any_of(term.operands, [&](const detail::TermPointer& operand) {
      Goal inner = goal->with(operand);
      inner.is_shared = inner.is_shared || term.kind == Term::Kind::shared;
      return solve(&inner);
    });
  }

  const std::vector<Binding>& names() const { return names_; }

 private:
  const Binding* find(const std::string& name) const {
    const auto found =
        std::ranges::find_if(names_, [&](const Binding& each) { return each.term->word == name; });
    return found == names_.end() ? nullptr : &*found;
  }

  bool solve_name(const Goal& goal) {
    const Term& term = *goal.term;
    const Binding* bound = find(term.word);
    if (bound && bound->value != goal.value) return false;
    const bool is_solved = term.operands.empty() || (bound && bound->term == &term);
    const bool binds = bound == nullptr;
    if (binds) names_.push_back({&term, goal.value});
    const Goal inner = is_solved ? Goal{} : goal.with(term.operands.front());
    if (solve(is_solved ? goal.next : &inner)) return true;
    if (binds) names_.pop_back();
    return false;
  }

  bool fits(const Node& node, const Goal& goal) const {
    const Term& term = *goal.term;
    const std::size_t count = term.operands.size();
    return node.output(term.output) == goal.value &&
           (term.allows_more ? node.input_count() >= count : node.input_count() == count) &&
           std::ranges::all_of(term.attributes, [&](const detail::AttributeConstraint& constraint) {
             const auto attribute = effective_attribute(node, constraint.name, facts_);
             return attribute && satisfies(*attribute, constraint);
           });
  }

  bool solve_call(const Goal& goal) {
    const Term& term = *goal.term;
    const auto node = goal.value.producer_if(term.word);
    if (!node || !fits(*node, goal)) return false;
    if (!goal.is_shared) nodes_.push_back(*node);
    const std::size_t count = term.operands.size();
    std::vector<Goal> goals(count);
    const std::size_t orders = count == 2 && has_trait(*node, Trait::commutative) ? 2 : 1;
    for (std::size_t swap = 0; swap < orders; ++swap) {
      for (std::size_t i = 0; i < count; ++i) {
        goals[i] = {term.operands[i].get(), node->input(i ^ swap),
                    node->input((i ^ swap) == 0 ? 1 : 0), goal.is_shared,
                    i + 1 < count ? &goals[i + 1] : goal.next};
      }
      if (solve(count == 0 ? goal.next : goals.data())) return true;
    }
    if (!goal.is_shared) nodes_.pop_back();
    return false;
  }

  bool is_number(const Goal& goal) const {
    const auto tensor = facts_.constant(goal.value);
    if (!tensor || tensor->size() != 1 || !tensor->is_plain()) return false;
    if (tensor->rank() > facts_.type(goal.neighbour).rank().value_or(0)) return false;
    return is_near(tensor->to_doubles().front(), goal.term->number, tensor->dtype());
  }

  bool are_siblings_right() const {
    return std::ranges::all_of(siblings_, [&](const Binding& sibling) {
      const Binding* named = find(sibling.term->word);
      const auto node = named ? named->value.producer() : std::nullopt;
      return node && node->output(sibling.term->output) == sibling.value;
    });
  }

  bool is_self_contained() const {
    const auto is_inside = [&](const Use& use) {
      return std::ranges::find(nodes_, use.node) != nodes_.end();
    };
    for (const Node& node : nodes_) {
      for (const Value& output : node == nodes_.front() ? std::vector<Value>() : node.outputs()) {
        if (!output) continue;
        if (output.is_output() || output.use_count() > 4 * nodes_.size() ||
            !std::ranges::all_of(output.uses(), is_inside)) {
          return false;
        }
      }
    }
    return true;
  }

  const Inference& facts_;
  std::vector<Binding> names_;
  std::vector<Binding> siblings_;
  /// Those that a replacement removes, the root first.
  std::vector<Node> nodes_;
};

}  // namespace

struct Pattern::Data {
  detail::TermPointer root;
};

Pattern::Pattern(std::string_view text)
    : data_(std::make_shared<Data>(Data{detail::parse_pattern(text)})) {}

std::vector<std::string> Pattern::roots() const { return data_->root->roots; }
int Pattern::depth() const { return data_->root->depth; }

std::optional<Match> Pattern::match(const Node& root, const Inference& facts) const {
  if (std::ranges::count(data_->root->roots, root.op_type()) == 0) return std::nullopt;
  Matcher matcher(facts);
  for (std::size_t i = 0; i < root.output_count(); ++i) {
    const Matcher::Goal goal{data_->root.get(), root.output(i)};
    if (!matcher.solve(&goal)) continue;
    Match found;
    found.result_ = goal.value;
    for (const auto& [term, value] : matcher.names()) found.values_.emplace_back(term->word, value);
    return found;
  }
  return std::nullopt;
}

bool Match::has(std::string_view name) const {
  return std::ranges::any_of(values_, [&](const auto& entry) { return entry.first == name; });
}

Value Match::operator[](std::string_view name) const {
  for (const auto& [key, value] : values_) {
    if (key == name) return value;
  }
  throw Error(ErrorCode::not_found, "the match has no name " + quote(name));
}

Node Match::node(std::string_view name) const {
  const Value value = (*this)[name];
  if (const auto producer = value.producer()) return *producer;
  throw Error(ErrorCode::not_found, "no node computes it").at(value);
}

}  // namespace onnx_surgeon
