#include "descriptions/records.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

namespace onnx_surgeon {
namespace records {
namespace {

constexpr std::string_view record_version = "1";
/// No record comes near this, and JSON of any depth would be copied by recursion.
constexpr std::size_t longest_record = 4096;

struct Key {
  std::string_view kind;
  std::string_view version;
  std::string_view name;

  std::string text() const { return fmt::format("onnx_surgeon.{}.v{}:{}", kind, version, name); }
};

std::optional<Key> parse_key(std::string_view text) {
  for (const std::string_view kind : {image_kind, boxes_kind}) {
    const std::string start = fmt::format("onnx_surgeon.{}.v", kind);
    const std::size_t colon = text.find(':');
    if (!text.starts_with(start) || colon == std::string_view::npos) continue;
    return Key{kind, text.substr(start.size(), colon - start.size()), text.substr(colon + 1)};
  }
  return std::nullopt;
}

/// Not an object if the text is malformed.
Json parse_record(const std::string& text) {
  return text.size() > longest_record ? Json() : Json::parse(text, nullptr, false);
}

std::string text_of(const Json& record) {
  return record.dump(-1, ' ', true, Json::error_handler_t::replace);
}

bool is_about(const std::string& text, const Value& value, std::string_view kind) {
  const auto key = parse_key(text);
  return key && key->kind == kind && key->name == value.name();
}

/// A model that is left as it was is saved byte for byte.
void update(Model& model, Metadata metadata) {
  if (metadata != model.metadata()) model.set_metadata(std::move(metadata));
}

}  // namespace

Error fault(const Value& value, std::string_view kind, const std::string& cause) {
  return Error(ErrorCode::invalid_model, cause)
      .at("metadata " + quote(Key{kind, record_version, value.name()}.text()))
      .hint("make the model again from its export, or correct or remove that entry");
}

std::optional<Json> read(const Value& value, std::string_view kind,
                         std::initializer_list<std::string_view> fields) {
  const Metadata& metadata = value.graph().model().metadata();
  const auto text = metadata.find(Key{kind, record_version, value.name()}.text());
  if (!text) {
    for (const auto& property : metadata.properties) {
      if (!is_about(property.first, value, kind)) continue;
      throw Error(ErrorCode::unsupported, "this release cannot read that version of the record")
          .at("metadata " + quote(property.first))
          .hint("use the release that wrote it, or a later one");
    }
    return std::nullopt;
  }
  Json record = parse_record(*text);
  if (!record.is_object()) {
    throw fault(value, kind,
                fmt::format("it is not a JSON object of at most {} bytes", longest_record));
  }
  for (const auto& entry : record.items()) {
    if (std::ranges::find(fields, entry.key()) != fields.end()) continue;
    throw fault(value, kind, "there is no field " + quote(entry.key()));
  }
  return record;
}

void write(const Value& value, std::string_view kind, const Json& record) {
  Model& model = value.graph().model();
  Metadata metadata = model.metadata();
  std::erase_if(metadata.properties,
                [&](const auto& property) { return is_about(property.first, value, kind); });
  metadata.properties.emplace_back(Key{kind, record_version, value.name()}.text(), text_of(record));
  update(model, std::move(metadata));
}

}  // namespace records

void rename_records(Model& model, const std::vector<std::pair<std::string, std::string>>& names) {
  using namespace records;
  const auto new_name = [&](std::string_view old) {
    const auto found = std::ranges::find(names, old, &std::pair<std::string, std::string>::first);
    return found == names.end() ? std::string(old) : found->second;
  };
  Metadata metadata = model.metadata();
  for (auto& [text, value] : metadata.properties) {
    const auto key = parse_key(text);
    if (!key) continue;
    Json record = key->version == record_version ? parse_record(value) : Json();
    if (const auto divisor = record.find(divisor_field);
        divisor != record.end() && divisor->is_string()) {
      *divisor = new_name(divisor->get<std::string>());
      value = text_of(record);
    }
    text = Key{key->kind, key->version, new_name(key->name)}.text();
  }
  update(model, std::move(metadata));
}

void prune_records(Model& model, const std::vector<Value>& leaving) {
  using namespace records;
  const std::unordered_set<Value> left(leaving.begin(), leaving.end());
  Metadata metadata = model.metadata();
  std::erase_if(metadata.properties, [&](const auto& property) {
    const auto key = parse_key(property.first);
    if (!key) return false;
    const Value value = model.graph().find_value(key->name);
    return !value || !(key->kind == image_kind ? value.is_input() : value.is_output()) ||
           left.contains(value);
  });
  update(model, std::move(metadata));
}

}  // namespace onnx_surgeon
