#include "onnx_surgeon/class_names.h"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "onnx_surgeon/files.h"
#include "onnx_surgeon/yaml.h"

namespace onnx_surgeon {
namespace {

ClassNames names_in_lines(const std::string& file) {
  const std::string bytes = read_file(file, std::size_t{16} << 20U);
  if (bytes.empty()) throw Error(ErrorCode::invalid_file, "the file is empty").at(file);
  if (bytes.find('\0') != std::string::npos) {
    throw Error(ErrorCode::invalid_file, "this is not UTF-8 text")
        .at(file)
        .hint("save it as UTF-8, with one name on each line");
  }
  std::string_view text = bytes;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  ClassNames names;
  for (std::int64_t category = 0; !text.empty(); ++category) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    names[category] = line.substr(0, line.find_last_not_of(" \t") + 1);
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  }
  return names;
}

/// Under one of the keys that training frameworks use, or else the whole file.
yaml::Node list_of_names(const yaml::Node& root) {
  if (!root.is_map()) return root;
  for (const yaml::Node& entry : root.entries()) {
    for (const char* key : {"names", "label_list", "id2label"}) {
      if (yaml::same_key(entry.key(), key)) return entry;
    }
  }
  return root;
}

ClassNames names_in_yaml(const std::string& file) {
  const yaml::Node list = list_of_names(yaml::load(file));
  const auto not_names = [](const yaml::Node& at) {
    return at.error("expected class names").hint("list or number them under the key 'names'");
  };
  if (!list.is_map() && !list.is_list()) throw not_names(list);
  ClassNames names;
  for (const yaml::Node& entry : list.is_map() ? list.entries() : list.items()) {
    std::int64_t category = std::ssize(names);
    const std::string_view key = entry.key();
    if (list.is_map()) {
      const auto [end, fault] = std::from_chars(key.begin(), key.end(), category);
      if (end != key.end() || fault != std::errc()) throw not_names(entry);
    }
    names[category] = entry.utf8_text();
  }
  return names;
}

// Exporters write a Python dictionary or list, {0: 'person', 1: "dog's toy"}, or the same in JSON.
ClassNames names_in_literal(std::string_view text) {
  if (!text.starts_with('[') && !text.starts_with('{')) return {};
  ClassNames names;
  std::int64_t category = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char opening = text[at];
    if (const char* end = std::from_chars(&text[at], text.data() + text.size(), category).ptr;
        end != &text[at]) {
      at = static_cast<std::size_t>(end - text.data()) - 1;
    } else if (opening == '\'' || opening == '"') {
      const std::size_t start = at;
      std::string word;
      for (++at; at < text.size() && text[at] != opening; ++at) {
        if (text[at] == '\\' && at + 1 < text.size()) ++at;
        word += text[at];
      }
      if (at == text.size()) return {};
      // JSON spells other alphabets as escapes.
      if (opening == '"' && word.size() != at - start - 1) {
        const auto json = nlohmann::json::parse(text.substr(start, at + 1 - start), nullptr, false);
        if (json.is_string()) word = json.get<std::string>();
      }
      if (at + 1 < text.size() && text[at + 1] == ':') {
        std::from_chars(word.data(), word.data() + word.size(), category);
      } else {
        names[category] = word;
        if (category < INT64_MAX) ++category;
      }
    }
  }
  return names;
}

}  // namespace

ClassNames class_names(const Metadata& metadata) {
  return names_in_literal(metadata.find("names").value_or(""));
}

void set_class_names(Model& model, const ClassNames& names) {
  std::string text = "{";
  for (const auto& [category, name] : names) {
    text += (text.size() > 1 ? ", " : "") + std::to_string(category) + ": '";
    for (const char letter : name) {
      if (letter == '\'' || letter == '\\') text += '\\';
      text += letter;
    }
    text += '\'';
  }
  Metadata metadata = model.metadata();
  std::erase_if(metadata.properties, [](const auto& entry) { return entry.first == "names"; });
  metadata.properties.emplace_back("names", text + "}");
  model.set_metadata(std::move(metadata));
}

ClassNames load_class_names(const std::filesystem::path& path) {
  const std::string extension = ascii::lower(path.extension().string());
  const bool is_yaml = extension == ".yaml" || extension == ".yml" || extension == ".json";
  return is_yaml ? names_in_yaml(path) : names_in_lines(path);
}

}  // namespace onnx_surgeon
