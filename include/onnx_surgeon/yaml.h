#pragma once

// The one YAML reader, for preprocessing files, recipes and targets. It takes files as people save
// them, and refuses what is ambiguous. Every error names the file, the line and the key.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnx_surgeon/error.h"
#include "onnx_surgeon/type.h"

namespace onnx_surgeon::yaml {

inline constexpr std::size_t max_bytes = std::size_t{1} << 20U;
inline constexpr std::size_t max_depth = 64;
/// Keys and values, with aliases expanded.
inline constexpr std::size_t max_values = 100'000;

class Fields;
struct Tree;

/// A value in a file, which knows where it stands. Readers throw `invalid_file` on a wrong kind.
class ONNX_SURGEON_API Node {
 public:
  enum class Kind { null, scalar, list, map };

  Node(std::shared_ptr<const Tree> tree, std::string file, std::string key, int line);

  Kind kind() const;
  bool is_null() const { return kind() == Kind::null; }
  bool is_scalar() const { return kind() == Kind::scalar; }
  bool is_list() const { return kind() == Kind::list; }
  bool is_map() const { return kind() == Kind::map; }

  /// The key that this value, or the list that holds it, stands under, as written.
  const std::string& key() const { return key_; }
  int line() const { return line_; }
  /// "file:line: key", printable.
  std::string place() const;
  /// An `invalid_file` error at this place, to throw.
  Error error(std::string cause) const;

  /// A scalar as written, without its quotes.
  const std::string& text() const;
  /// The same, for text that goes into a model, which must be UTF-8.
  const std::string& utf8_text() const;
  /// A finite number, quoted or not.
  double number() const;
  /// A whole number; 640.0 is one.
  std::int64_t integer() const;
  /// As `parse_boolean` reads it.
  bool boolean() const;

  /// The items of a list. Null has none, and any other value is a list of one.
  std::vector<Node> items() const;
  /// `items`, read as numbers. Refuses what may be decimal commas, as in [0,5, 1].
  std::vector<double> numbers() const;
  Ints integers() const;

  /// The values of a map, or of a list of maps, in order; each has its `key`. Null has none.
  /// A list may repeat a key. Use this where the keys are the user's own words.
  std::vector<Node> entries() const;
  /// `entries`, where each key must be one of `known` (see `same_key`), and appear only once.
  Fields fields(const std::vector<std::string>& known) const;

 private:
  std::shared_ptr<const Tree> tree_;
  std::string file_;
  std::string key_;
  int line_;
};

/// The entries of a map whose keys have been checked.
class ONNX_SURGEON_API Fields {
 public:
  Fields(Node owner, std::vector<Node> entries);

  std::optional<Node> find(std::string_view key) const;
  /// Throws if the key is absent.
  Node require(std::string_view key) const;

 private:
  Node owner_;
  std::vector<Node> entries_;
};

/// Keys are equal whatever their letter case, and '_' is '-'.
ONNX_SURGEON_API bool same_key(std::string_view a, std::string_view b);

/// Reads a file's one document. Throws if it is empty.
ONNX_SURGEON_API Node load(const std::filesystem::path& path);
/// The same from bytes in memory; errors call them `file`.
ONNX_SURGEON_API Node parse(std::string_view bytes, const std::string& file);

}  // namespace onnx_surgeon::yaml
