#pragma once

// Declaring a pass. One declaration gives its flags, its keys in a recipe, its Python keywords, its
// help and its page in the manual.

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

/// Options by name, as words, in the order given. A list is one name repeated.
using Settings = std::vector<std::pair<std::string, std::string>>;

struct Assignment {
  std::string name;
  std::string text;
};

/// Splits NAME=TEXT. Names may hold '=', so the first one that ends a name in `graph` is taken.
/// Throws if there is none, saying that `usage` was expected.
ONNX_SURGEON_API Assignment split_assignment(const std::string& word, const Graph& graph,
                                             std::string_view usage);

struct OptionInfo {
  enum class Kind { flag, integer, number, text, path };

  std::string name;
  std::string help;
  Kind kind = Kind::text;
  bool repeatable = false;
  /// Empty if there is none.
  std::string default_value{};
  std::vector<std::string> aliases{};
};

struct ONNX_SURGEON_API PassInfo {
  std::string name;
  std::string help;
  std::vector<OptionInfo> options{};
  /// The option that `--pass NAME=ARG` sets, which is then required; empty if there is none.
  std::string argument{};
  /// Whether the same inputs give the same outputs afterwards, which `--verify` then checks.
  bool keeps_meaning = false;
  /// Reads settings under their options' own names, and returns the pass ready to run.
  std::function<std::function<Report(Model&)>(const Settings&)> configure{};

  /// By name or alias, or null.
  const OptionInfo* find_option(std::string_view option) const;
};

namespace detail {

ONNX_SURGEON_API void read_word(std::string_view word, bool& into);
ONNX_SURGEON_API void read_word(std::string_view word, int& into);
ONNX_SURGEON_API void read_word(std::string_view word, std::int64_t& into);
ONNX_SURGEON_API void read_word(std::string_view word, float& into);
ONNX_SURGEON_API void read_word(std::string_view word, double& into);
ONNX_SURGEON_API void read_word(std::string_view word, std::string& into);
ONNX_SURGEON_API void read_word(std::string_view word, std::filesystem::path& into);
/// Numbers may also be separated by commas.
ONNX_SURGEON_API void read_word(std::string_view word, Ints& into);
ONNX_SURGEON_API std::string number_word(double number);

template <class T>
void read_word(std::string_view word, std::optional<T>& into) {
  read_word(word, into.emplace());
}
template <class T>
void read_word(std::string_view word, std::vector<T>& into) {
  read_word(word, into.emplace_back());
}

template <class T>
void describe_field(const T& initial, OptionInfo& info) {
  using Kind = OptionInfo::Kind;
  if constexpr (std::same_as<T, bool>) {
    info.kind = Kind::flag;
    info.default_value = initial ? "true" : "";
  } else if constexpr (std::is_arithmetic_v<T>) {
    info.kind = std::integral<T> ? Kind::integer : Kind::number;
    info.default_value = number_word(static_cast<double>(initial));
  } else if constexpr (std::is_convertible_v<T, std::string>) {
    info.kind = std::same_as<T, std::string> ? Kind::text : Kind::path;
    info.default_value = initial;
  } else {
    describe_field(typename T::value_type{}, info);
    info.default_value.clear();
    info.repeatable = requires { initial.size(); };
  }
}

}  // namespace detail

/// Ties option names to the fields of a pass's options struct, which alone holds the defaults.
/// A field is a bool, int, int64, float, double, string or path, or an optional or vector of one.
template <class Options>
class PassDeclaration {
 public:
  PassDeclaration(PassInfo& info, std::function<Report(Model&, const Options&)> run) : info_(info) {
    info_.configure = [readers = readers_, run = std::move(run)](const Settings& settings) {
      Options options{};
      for (const auto& [name, word] : settings) {
        for (const auto& [option, read] : *readers) {
          if (option == name) read(word, options);
        }
      }
      return [run, options](Model& model) { return run(model, options); };
    };
  }

  template <class Field>
  PassDeclaration& option(std::string name, Field Options::* field, std::string help) {
    OptionInfo info{.name = name, .help = std::move(help)};
    const auto defaults = std::make_unique<Options>();
    detail::describe_field((*defaults).*field, info);
    info_.options.push_back(std::move(info));
    readers_->emplace_back(std::move(name), [field](std::string_view word, Options& options) {
      detail::read_word(word, options.*field);
    });
    return *this;
  }
  /// A required option that can also be given as `--pass NAME=ARG`.
  template <class Field>
  PassDeclaration& argument(std::string name, Field Options::* field, std::string help) {
    info_.argument = name;
    option(std::move(name), field, std::move(help));
    info_.options.back().default_value.clear();
    return *this;
  }
  /// Another name for the option declared last.
  PassDeclaration& alias(std::string name) {
    info_.options.back().aliases.push_back(std::move(name));
    return *this;
  }
  PassDeclaration& keeps_meaning() {
    info_.keeps_meaning = true;
    return *this;
  }

 private:
  using Reader = std::pair<std::string, std::function<void(std::string_view, Options&)>>;

  PassInfo& info_;
  std::shared_ptr<std::vector<Reader>> readers_ = std::make_shared<std::vector<Reader>>();
};

}  // namespace onnx_surgeon
