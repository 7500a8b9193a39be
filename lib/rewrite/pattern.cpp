#include "onnx_surgeon/pattern.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "onnx_surgeon/limits.h"

namespace onnx_surgeon {
namespace detail {

struct Term {
  std::string name{};
  std::string op_type{};
  std::optional<double> number{};
  std::vector<Term> operands{};
  bool allows_more = false;
};

}  // namespace detail

namespace {

using detail::Term;

class TermParser {
 public:
  explicit TermParser(std::string_view text) : text_(text), rest_(text) {}

  Term parse() {
    Term root = term(0);
    if (root.op_type.empty()) fail("an operator");
    if (skip_spaces(); !rest_.empty()) fail("the end");
    return root;
  }

 private:
  [[noreturn]] void fail(const std::string& wanted) const {
    throw Error(ErrorCode::invalid_argument,
                "pattern " + quote(text_) + ": expected " + wanted + " at " + quote(rest_));
  }
  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\n")));
  }
  bool take(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }
  std::string word() {
    skip_spaces();
    std::string found;
    while (!rest_.empty() &&
           (std::isalnum(static_cast<unsigned char>(rest_[0])) != 0 || rest_[0] == '_')) {
      found += rest_[0];
      rest_.remove_prefix(1);
    }
    if (found.empty()) fail("a name, a number or an operator");
    return found;
  }

  Term term(int depth) {
    if (depth > limits::nesting) fail("less nesting");
    skip_spaces();
    if (!rest_.empty() &&
        (rest_[0] == '-' || std::isdigit(static_cast<unsigned char>(rest_[0])) != 0)) {
      double number = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
      if (error != std::errc()) fail("a number");
      rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
      return {.number = number};
    }
    Term made{.name = word()};
    if (take("=")) {
      made.op_type = word();
      if (!take("(")) fail("'('");
    } else if (take("(")) {
      made.op_type = std::exchange(made.name, "");
    } else {
      return made;
    }
    if (take(")")) return made;
    do {
      made.allows_more = take("...");
      if (!made.allows_more) made.operands.push_back(term(depth + 1));
    } while (!made.allows_more && take(","));
    if (!take(")")) fail("')'");
    return made;
  }

  std::string_view text_;
  std::string_view rest_;
};

bool is_commutative(const std::string& op) {
  return op == "Add" || op == "Mul" || op == "And" || op == "Or" || op == "Min" || op == "Max" ||
         op == "Equal";
}

double precision_of(DataType dtype) {
  if (dtype == DataType::bfloat16) return 4e-3;
  if (dtype == DataType::float16) return 5e-4;
  return is_floating(dtype) ? 1e-6 : 0;
}

/// Depth-first search, which backs up to try the other order of a commutative operator.
class Matcher {
 public:
  explicit Matcher(const Inference& facts) : facts_(facts) {}

  struct Goal {
    const Term* term;
    Value value;
    /// The first other input of the same node.
    Value sibling;
    const Goal* next;
  };

  bool solve(const Goal* goal) {
    if (!goal) return is_self_contained();
    const Term& term = *goal->term;
    if (!goal->value) return false;
    if (term.number) return is_number(*goal) && solve(goal->next);
    const auto bound = std::ranges::find(names, term.name, &Binding::first);
    if (bound != names.end() && bound->second != goal->value) return false;
    const bool binds = bound == names.end() && !term.name.empty();
    if (binds) names.emplace_back(term.name, goal->value);
    if (term.op_type.empty() ? solve(goal->next) : solve_operator(*goal)) return true;
    if (binds) names.pop_back();
    return false;
  }

  using Binding = std::pair<std::string, Value>;
  std::vector<Binding> names;

 private:
  bool solve_operator(const Goal& goal) {
    const Term& term = *goal.term;
    const auto node = goal.value.producer_if(term.op_type);
    const std::size_t count = term.operands.size();
    if (!node || node->output() != goal.value || node->input_count() < count ||
        (node->input_count() > count && !term.allows_more)) {
      return false;
    }
    nodes_.push_back(*node);
    std::vector<Goal> goals(count);
    const std::size_t orders = count == 2 && is_commutative(term.op_type) ? 2 : 1;
    for (std::size_t swap = 0; swap < orders; ++swap) {
      for (std::size_t i = 0; i < count; ++i) {
        goals[i] = {&term.operands[i], node->input(i ^ swap), node->input((i ^ swap) == 0 ? 1 : 0),
                    i + 1 < count ? &goals[i + 1] : goal.next};
      }
      if (solve(count == 0 ? goal.next : goals.data())) return true;
    }
    nodes_.pop_back();
    return false;
  }

  bool is_number(const Goal& goal) const {
    const auto tensor = facts_.constant(goal.value);
    if (!tensor || tensor->size() != 1 || !tensor->is_plain()) return false;
    if (tensor->rank() > facts_.type(goal.sibling).rank().value_or(0)) return false;
    const double wanted = *goal.term->number;
    return std::abs(tensor->to_doubles().front() - wanted) <=
           precision_of(tensor->dtype()) * std::abs(wanted);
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
  std::vector<Node> nodes_;
};

}  // namespace

struct Pattern::Data {
  Term root;
};

Pattern::Pattern(std::string_view text)
    : data_(std::make_shared<Data>(Data{TermParser(text).parse()})) {}

std::optional<Match> Pattern::match(const Node& root, const Inference& facts) const {
  if (!root.is(data_->root.op_type)) return std::nullopt;
  Matcher matcher(facts);
  const Matcher::Goal goal{&data_->root, root.output(), {}, nullptr};
  if (!matcher.solve(&goal)) return std::nullopt;
  Match found;
  found.values_ = std::move(matcher.names);
  return found;
}

Value Match::operator[](std::string_view name) const {
  for (const auto& [key, value] : values_) {
    if (key == name) return value;
  }
  throw Error(ErrorCode::not_found, "the pattern has no name " + quote(name));
}

Node Match::node(std::string_view name) const {
  const Value value = (*this)[name];
  if (const auto producer = value.producer()) return *producer;
  throw Error(ErrorCode::not_found, "no node computes it").at(value);
}

}  // namespace onnx_surgeon
