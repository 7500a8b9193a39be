#include "onnx_surgeon/attribute.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "ir/access.h"

namespace onnx_surgeon {
namespace {

template <class T>
bool same_content(const T& a, const T& b) {
  return a == b;
}
bool same_content(float a, float b) {
  return std::bit_cast<std::uint32_t>(a) == std::bit_cast<std::uint32_t>(b);
}
bool same_content(const SparseTensor& a, const SparseTensor& b) {
  return a.dims == b.dims && a.indices == b.indices && a.values == b.values;
}
bool same_content(const AttributeReference& a, const AttributeReference& b) {
  return a.name == b.name;
}
template <class T>
bool same_content(const std::vector<T>& a, const std::vector<T>& b) {
  return std::ranges::equal(a, b, [](const T& x, const T& y) { return same_content(x, y); });
}

std::string spell(std::monostate) { return "<unknown kind>"; }
std::string spell(float value) { return fmt::to_string(value); }
std::string spell(std::int64_t value) { return std::to_string(value); }
std::string spell(const std::string& text) {
  return text.size() > 60 ? quote(text.substr(0, 60)) + "..." : quote(text);
}
std::string spell(const Tensor& tensor) { return to_string(tensor.type()); }
std::string spell(const Graph* graph) {
  return graph->is_erased() ? "<erased graph>"
                            : fmt::format("<graph of {} nodes>", graph->node_count());
}
std::string spell(const SparseTensor& tensor) { return "sparse" + to_string(tensor.dims); }
std::string spell(const Type& type) { return to_string(type); }
std::string spell(const AttributeReference& reference) { return "@" + printable(reference.name); }
template <class T>
std::string spell(const std::vector<T>& list) {
  constexpr std::size_t most = 12;
  std::string text = "[";
  for (std::size_t i = 0; i < std::min(list.size(), most); ++i) {
    text += (i > 0 ? "," : "") + spell(list[i]);
  }
  return text + (list.size() > most ? ",...]" : "]");
}

}  // namespace

Attribute::Attribute(std::string name, Content content)
    : data_(std::make_shared<Data>(Data{std::move(name), std::move(content)})) {}

const std::string& Attribute::name() const { return data_->name; }
const Attribute::Content& Attribute::content() const { return data_->content; }

Attribute Attribute::renamed(std::string name) const {
  Attribute copy = *this;
  copy.data_ = std::make_shared<Data>(Data{std::move(name), data_->content, data_->extra});
  return copy;
}

bool Attribute::operator==(const Attribute& other) const {
  if (name() != other.name() || content().index() != other.content().index()) return false;
  if (get_if<std::monostate>()) return data_->extra == other.data_->extra;
  return std::visit(
      [&]<class T>(const T& mine) { return same_content(mine, std::get<T>(other.content())); },
      content());
}

void Attribute::throw_wrong_kind() const {
  throw Error(ErrorCode::invalid_model,
              "attribute " + quote(name()) + " is of an unexpected kind: " + to_string(*this));
}

std::string to_string(const Attribute& attribute) {
  return std::visit([](const auto& content) { return spell(content); }, attribute.content());
}

}  // namespace onnx_surgeon
