#include <algorithm>
#include <cstring>

#include "wire/decode.h"
#include "wire/fields.h"

namespace onnx_surgeon::detail {
namespace {

bool is_content_field(std::uint64_t number) {
  return std::ranges::find(field::attribute::by_type, number) != field::attribute::by_type.end();
}

/// Reads the fields numbered `number` of one AttributeProto.
class ContentReader {
 public:
  ContentReader(std::string_view message, std::uint64_t number)
      : message_(message), number_(number) {}

  template <class Visit>
  void each(const Visit& visit) const {
    for (Fields f(message_); f.next();) {
      if (f.number == number_) visit(f);
    }
  }

  template <class Decode>
  auto all(const Decode& decode) const {
    std::vector<decltype(decode(message_))> items;
    each([&](const Field& f) { items.push_back(decode(f.bytes())); });
    return items;
  }

  /// Protobuf lets the last of several win, and an absent message is an empty one.
  std::string_view last() const {
    std::string_view bytes;
    each([&](const Field& f) { bytes = f.bytes(); });
    return bytes;
  }

  Ints ints() const {
    Ints items;
    each([&](const Field& f) { f.each_integer([&](std::int64_t n) { items.push_back(n); }); });
    return items;
  }

  std::vector<float> floats() const {
    std::vector<float> items;
    each([&](const Field& f) {
      const std::string_view bytes = f.fixed(sizeof(float));
      const std::size_t old = items.size();
      items.resize(old + bytes.size() / sizeof(float));
      if (!bytes.empty()) std::memcpy(&items[old], bytes.data(), bytes.size());
    });
    return items;
  }

 private:
  std::string_view message_;
  std::uint64_t number_;
};

Attribute::Content decode_content(Source& source, std::string_view message, std::uint64_t number,
                                  const std::function<Graph*(std::string_view)>& make_graph) {
  namespace id = field::attribute;
  const ContentReader reader(message, number);
  const auto text = [](std::string_view bytes) { return std::string(bytes); };
  const auto type = [](std::string_view bytes) { return decode_type(bytes); };
  const auto dense = [&](std::string_view bytes) { return decode_tensor(source, bytes, nullptr); };
  const auto sparse = [&](std::string_view b) { return decode_sparse_tensor(source, b, nullptr); };
  const auto last_of = []<class T>(const std::vector<T>& all) {
    return all.empty() ? T{} : all.back();
  };
  switch (number) {
      // clang-format off
    case id::f: return last_of(reader.floats());
    case id::i: return last_of(reader.ints());
    case id::s: return text(reader.last());
    case id::t: return dense(reader.last());
    case id::g: return make_graph(reader.last());
    case id::sparse_tensor: return sparse(reader.last());
    case id::type_proto: return type(reader.last());
    case id::floats: return reader.floats();
    case id::ints: return reader.ints();
    case id::strings: return reader.all(text);
    case id::tensors: return reader.all(dense);
    case id::graphs: return reader.all(make_graph);
    case id::sparse_tensors: return reader.all(sparse);
    case id::type_protos: return reader.all(type);
    default: return std::monostate();
      // clang-format on
  }
}

Attribute read_attribute(Source& source, std::string_view message,
                         const std::function<Graph*(std::string_view)>& make_graph) {
  namespace id = field::attribute;
  std::string_view name;
  std::string_view reference;
  std::int64_t type = 0;
  std::uint64_t content_field = 0;
  std::string extra;
  for (Fields f(message); f.next();) {
    if (f.number == id::name) {
      name = f.bytes();
    } else if (f.number == id::reference) {
      reference = f.bytes();
    } else if (f.number == id::type) {
      type = f.integer();
    } else if (is_content_field(f.number)) {
      content_field = f.number;
    } else {
      extra += f.whole;
    }
  }
  // Very old files give no type, and then the field that is present tells.
  if (type != 0) {
    const bool is_known = type > 0 && type < std::ssize(id::by_type);
    content_field = is_known ? id::by_type.at(static_cast<std::size_t>(type)) : 0;
  }
  Attribute attribute(std::string(name),
                      reference.empty() ? decode_content(source, message, content_field, make_graph)
                                        : AttributeReference{std::string(reference),
                                                             static_cast<std::int32_t>(type)});
  if (attribute.get_if<std::monostate>()) {
    extra.clear();
    for (Fields f(message); f.next();) {
      if (f.number != id::name) extra += f.whole;
    }
  }
  if (!extra.empty()) Access::set_extra(attribute, std::move(extra));
  return attribute;
}

}  // namespace

Attribute decode_attribute(Source& source, std::string_view message,
                           const std::function<Graph*(std::string_view)>& make_graph) {
  constexpr std::size_t longest_shared = 64;
  constexpr std::size_t most_shared = 256;
  if (message.size() > longest_shared) return read_attribute(source, message, make_graph);
  auto& shared = source.attributes;
  if (const auto found = shared.find(message); found != shared.end()) return found->second;
  Attribute attribute = read_attribute(source, message, make_graph);
  if (attribute.get_if<Graph*>() || attribute.get_if<std::vector<Graph*>>()) return attribute;
  // Some exporters name each constant, so that none repeats.
  if (shared.size() == most_shared) shared.clear();
  shared.emplace(message, attribute);
  return attribute;
}

}  // namespace onnx_surgeon::detail
