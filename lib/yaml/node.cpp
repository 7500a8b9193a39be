#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "onnx_surgeon/text.h"
#include "yaml/tree.h"

namespace onnx_surgeon::yaml {
namespace {

constexpr const char* decimal_advice =
    "write decimals with a point, and separate values with a comma and a space: [0.5, 1.5]";

char folded(char c) { return c == '_' ? '-' : ascii::lower(c); }

std::string found_instead(const Tree& tree) {
  constexpr std::size_t shown = 60;
  if (tree.kind == Node::Kind::scalar) {
    return quote(tree.text.size() > shown ? tree.text.substr(0, shown) + "..." : tree.text);
  }
  if (tree.kind == Node::Kind::null) return "nothing";
  return tree.kind == Node::Kind::list ? "a list" : "a map";
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// Commas are ambiguous where some stand tight between digits and others do not.
bool may_have_decimal_commas(const std::vector<Branch>& items) {
  bool spaced = false;
  bool tight = false;
  for (std::size_t i = 1; i < items.size(); ++i) {
    const Tree& left = *items[i - 1].tree;
    const Tree& right = *items[i].tree;
    if (left.offset + left.text.size() + 1 != right.offset) {
      spaced = true;
    } else if (left.text.find('.') == std::string::npos && is_digits(right.text)) {
      tight = true;
    }
  }
  return spaced && tight;
}

}  // namespace

bool same_key(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, folded, folded);
}

Node::Node(std::shared_ptr<const Tree> tree, std::string file, std::string key, int line)
    : tree_(std::move(tree)), file_(std::move(file)), key_(std::move(key)), line_(line) {}

Node::Kind Node::kind() const { return tree_->kind; }

std::string Node::place() const {
  return fmt::format("{}:{}{}{}", printable(file_), line_, key_.empty() ? "" : ": ",
                     printable(key_));
}

Error Node::error(std::string cause) const {
  return Error(ErrorCode::invalid_file, std::move(cause)).at(place());
}

const std::string& Node::text() const {
  if (!is_scalar()) throw error("expected one value, found " + found_instead(*tree_));
  return tree_->text;
}

const std::string& Node::utf8_text() const {
  if (utf8::is_valid(text().begin(), text().end())) return text();
  throw error("this is not UTF-8 text").hint("save the file as UTF-8");
}

double Node::number() const {
  std::string_view word = trimmed(tree_->text);
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  double value = 0;
  const auto [end, fault] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (fault == std::errc() && end == word.data() + word.size() && std::isfinite(value)) {
    return value;
  }
  Error wrong = error("expected a finite number, found " + found_instead(*tree_));
  if (word.find_first_of(",; ") != std::string_view::npos || word.find("，") != word.npos) {
    wrong.hint(decimal_advice);
  }
  throw Error(wrong);
}

std::int64_t Node::integer() const {
  constexpr double largest_exact = 9007199254740992.0;
  const double value = number();
  if (value != std::trunc(value)) {
    throw error("expected a whole number, found " + found_instead(*tree_));
  }
  if (std::abs(value) >= largest_exact) throw error(found_instead(*tree_) + " is too large");
  return static_cast<std::int64_t>(value);
}

bool Node::boolean() const {
  if (const auto truth = parse_boolean(trimmed(tree_->text))) return *truth;
  throw error("expected true or false, found " + found_instead(*tree_));
}

std::vector<Node> Node::items() const {
  if (is_null()) return {};
  if (!is_list()) return {*this};
  std::vector<Node> result;
  result.reserve(tree_->branches.size());
  for (const Branch& item : tree_->branches) result.emplace_back(item.tree, file_, key_, item.line);
  return result;
}

std::vector<double> Node::numbers() const {
  std::vector<double> result;
  for (const Node& item : items()) result.push_back(item.number());
  if (may_have_decimal_commas(tree_->branches)) {
    throw error("some of these commas may be decimal commas").hint(decimal_advice);
  }
  return result;
}

Ints Node::integers() const {
  Ints result;
  for (const Node& item : items()) result.push_back(item.integer());
  return result;
}

std::vector<Node> Node::entries() const {
  std::vector<Node> result;
  for (const Node& map : items()) {
    if (!map.is_map() && !map.is_null()) {
      throw map.error("expected 'key: value', found " + found_instead(*map.tree_))
          .hint("a key ends in a plain colon and a space");
    }
    for (const Branch& entry : map.tree_->branches) {
      result.emplace_back(entry.tree, file_, entry.key, entry.line);
    }
  }
  return result;
}

Fields Node::fields(const std::vector<std::string>& known) const {
  std::vector<Node> found;
  for (const Node& entry : entries()) {
    const auto is_this_key = [&](std::string_view key) { return same_key(key, entry.key()); };
    if (std::ranges::none_of(known, is_this_key)) {
      const std::string nearest = did_you_mean(entry.key(), known);
      throw entry.error("unknown key")
          .hint(fmt::format("{}{}the keys here are {}", nearest, nearest.empty() ? "" : " ",
                            fmt::join(known, ", ")));
    }
    const auto first = std::ranges::find_if(found, is_this_key, &Node::key);
    if (first != found.end()) {
      throw entry.error(fmt::format("the key is repeated from line {}", first->line()))
          .hint("keep one of them");
    }
    found.push_back(entry);
  }
  return {*this, std::move(found)};
}

Fields::Fields(Node owner, std::vector<Node> entries)
    : owner_(std::move(owner)), entries_(std::move(entries)) {}

std::optional<Node> Fields::find(std::string_view key) const {
  for (const Node& entry : entries_) {
    if (same_key(entry.key(), key)) return entry;
  }
  return std::nullopt;
}

Node Fields::require(std::string_view key) const {
  if (auto entry = find(key)) return *std::move(entry);
  throw owner_.error("key " + quote(key) + " is missing");
}

}  // namespace onnx_surgeon::yaml
