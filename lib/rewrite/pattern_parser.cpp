// pattern := (NAME '=' choice ';')* choice
// choice  := [NAME '='] ['shared'] term ('|' term)*
// term    := NUMBER | NAME [index] | OP ['?'] [attributes] '(' operands ')' [index] | '(' choice
// ')'

#include <algorithm>
#include <charconv>
#include <map>

#include "onnx_surgeon/error.h"
#include "onnx_surgeon/limits.h"
#include "rewrite/term.h"

namespace onnx_surgeon::detail {
namespace {

using enum Term::Kind;

class PatternParser {
 public:
  explicit PatternParser(std::string_view text) : text_(text), rest_(text) {}

  TermPointer parse() {
    TermPointer last = parse_choice(0);
    while (take(";")) {
      if (last->kind != name || last->operands.empty()) fail("NAME = ... before the ';'");
      if (!definitions_.emplace(last->word, last).second) fail("each name to be defined once");
      last = parse_choice(0);
    }
    if (last->roots.empty()) fail("an operator");
    if (skip_spaces(); !rest_.empty()) fail("the end");
    return last;
  }

 private:
  [[noreturn]] void fail(const std::string& wanted) const {
    throw Error(ErrorCode::invalid_argument,
                "pattern " + quote(text_) + ": expected " + wanted + " at " + quote(rest_));
  }
  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n")));
  }
  bool take(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }
  void expect(std::string_view token) {
    if (!take(token)) fail(quote(token));
  }
  static bool is_digit(char c) { return c >= '0' && c <= '9'; }
  static bool is_word_letter(char c) {
    return c == '_' || is_digit(c) || ascii::lower(c) != ascii::upper(c);
  }
  bool is_at_number() {
    skip_spaces();
    return !rest_.empty() && (rest_[0] == '-' || is_digit(rest_[0]));
  }
  /// Empty if there is none.
  std::string take_word() {
    skip_spaces();
    std::string word(rest_.begin(), std::ranges::find_if_not(rest_, is_word_letter));
    rest_.remove_prefix(word.size());
    return word;
  }
  template <class Number>
  Number take_number() {
    skip_spaces();
    Number value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) fail("a number");
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    return value;
  }
  std::optional<std::size_t> take_index() {
    if (!take("[")) return std::nullopt;
    const auto index = take_number<std::size_t>();
    expect("]");
    return index;
  }

  TermPointer finish(Term term) const {
    bool ends_in_calls = true;
    for (const TermPointer& operand : term.operands) {
      term.depth = std::max(term.depth, operand->depth);
      ends_in_calls = ends_in_calls && !operand->roots.empty();
      for (const std::string& root : operand->roots) {
        if (std::ranges::count(term.roots, root) == 0) term.roots.push_back(root);
      }
    }
    if (!ends_in_calls) term.roots.clear();
    if (term.kind == call) term.roots = {term.word};
    if (term.kind == call && ++term.depth > limits::nesting) fail("less nesting");
    return std::make_shared<const Term>(std::move(term));
  }

  TermPointer parse_choice(int nesting) {
    if (nesting > limits::nesting) fail("less nesting");
    const std::string_view start = rest_;
    std::string word = take_word();
    if (!word.empty() && take("=")) {
      return finish(
          {.kind = name, .word = std::move(word), .operands = {parse_choice(nesting + 1)}});
    }
    // A value may be named `shared` too.
    if (skip_spaces();
        word == "shared" && !rest_.empty() && (is_word_letter(rest_[0]) || rest_[0] == '(')) {
      return finish({.kind = shared, .operands = {parse_choice(nesting + 1)}});
    }
    rest_ = start;
    Term made{.kind = choice};
    do {
      made.operands.push_back(parse_term(nesting));
    } while (take("|"));
    return made.operands.size() == 1 ? made.operands.front() : finish(std::move(made));
  }

  TermPointer parse_term(int nesting) {
    if (is_at_number()) return finish({.kind = number, .number = take_number<double>()});
    if (take("(")) {
      TermPointer inner = parse_choice(nesting + 1);
      expect(")");
      return inner;
    }
    std::string word = take_word();
    if (word.empty()) fail("a name, a number or an operator");
    if (skip_spaces(); rest_.find_first_of("?<(") == 0) return parse_call(std::move(word), nesting);
    if (const auto index = take_index())
      return finish({.kind = sibling, .word = std::move(word), .output = *index});
    const auto defined = definitions_.find(word);
    return defined == definitions_.end() ? finish({.word = std::move(word)}) : defined->second;
  }

  TermPointer parse_call(std::string op_type, int nesting) {
    Term made{.kind = call, .word = std::move(op_type)};
    const bool is_optional = take("?");
    if (take("<")) {
      do {
        made.attributes.push_back(parse_attribute());
      } while (take(","));
      expect(">");
    }
    expect("(");
    if (!take(")")) {
      do {
        made.allows_more = take("...");
        if (!made.allows_more) made.operands.push_back(parse_choice(nesting + 1));
      } while (!made.allows_more && take(","));
      expect(")");
    }
    made.output = take_index().value_or(0);
    if (!is_optional) return finish(std::move(made));
    if (made.operands.empty()) fail("an input for the optional operator");
    const TermPointer input = made.operands.front();
    return finish({.kind = choice, .operands = {finish(std::move(made)), input}});
  }

  AttributeConstraint parse_attribute() {
    std::string key = take_word();
    if (key.empty()) fail("the name of an attribute");
    expect("=");
    if (take("\"")) {
      const std::string text(rest_.substr(0, rest_.find('"')));
      rest_.remove_prefix(text.size());
      expect("\"");
      return {std::move(key), text};
    }
    std::vector<double> numbers;
    const bool is_list = take("[");
    do {
      numbers.push_back(take_number<double>());
    } while (is_list && take(","));
    if (is_list) expect("]");
    return {std::move(key), std::move(numbers)};
  }

  std::string_view text_;
  std::string_view rest_;
  std::map<std::string, TermPointer> definitions_;
};

}  // namespace

TermPointer parse_pattern(std::string_view text) { return PatternParser(text).parse(); }

}  // namespace onnx_surgeon::detail
