#pragma once

// Declaring a pass. One declaration gives its flags, its keys in a recipe, its Python keywords, its
// help and its page in the manual.

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/options.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

/// A declared pass: its name, help and options.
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
  /// Throws, naming the option, on a setting that is not allowed. Returns the settings under their
  /// options' own names.
  Settings check(const Settings& settings) const;
};

/// Ties option names to the fields of a pass's options struct, which alone holds the defaults.
/// A field is a bool, int, int64, float, double, string, path or Dim, or an optional or vector of
/// one.
template <class Options>
class PassDeclaration {
 public:
  PassDeclaration(PassInfo& info, std::function<Report(Model&, const Options&)> run) : info_(info) {
    info_.configure = [shared = shared_, run = std::move(run)](const Settings& settings) {
      Options options{};
      for (const auto& [name, word] : settings) {
        for (const Field& field : shared->fields) {
          if (field.option == name) field.read(word, options);
        }
      }
      if (shared->validate) shared->validate(options);
      return [run, options](Model& model) { return run(model, options); };
    };
  }

  /// An option, given as `--name VALUE`. A bool is a flag, and a vector is repeatable.
  template <class T>
  PassDeclaration& option(std::string name, T Options::* field, std::string help) {
    OptionInfo info{.name = name, .help = std::move(help)};
    const auto defaults = std::make_unique<Options>();
    detail::describe_field((*defaults).*field, info);
    info_.options.push_back(std::move(info));
    shared_->fields.push_back({std::move(name),
                               [field](std::string_view word, Options& options) {
                                 detail::read_word(word, options.*field);
                               },
                               [field](const Options& options, std::vector<std::string>& words) {
                                 detail::write_words(options.*field, words);
                               }});
    return *this;
  }
  /// A required option that can also be given as `--pass NAME=ARG`.
  template <class T>
  PassDeclaration& argument(std::string name, T Options::* field, std::string help) {
    info_.argument = name;
    option(std::move(name), field, std::move(help));
    info_.options.back().default_value.clear();
    return *this;
  }

  // These speak of the option declared last; `OptionInfo` says what each means.
  PassDeclaration& alias(std::string name) {
    last().aliases.push_back(std::move(name));
    return *this;
  }
  PassDeclaration& field_name(std::string name) {
    last().field = std::move(name);
    return *this;
  }
  PassDeclaration& choices(std::vector<std::string> words) {
    last().choices = std::move(words);
    return *this;
  }
  PassDeclaration& range(const NumberRange& numbers) {
    last().range = numbers;
    return *this;
  }
  PassDeclaration& assignment(std::string form) {
    last().assignment = std::move(form);
    return *this;
  }
  PassDeclaration& syntax(std::function<void(const std::string&)> check) {
    last().syntax = std::move(check);
    return *this;
  }

  /// `check` throws on options that do not go together. It runs before any model is read.
  PassDeclaration& validate(std::function<void(const Options&)> check) {
    shared_->validate = std::move(check);
    return *this;
  }
  /// The pass keeps the results, which `--verify` then checks.
  PassDeclaration& keeps_meaning() {
    info_.keeps_meaning = true;
    return *this;
  }

  /// Throws unless `options` are what has been declared.
  void check(const Options& options) const {
    Settings settings;
    for (const Field& field : shared_->fields) {
      std::vector<std::string> words;
      field.write(options, words);
      for (std::string& word : words) settings.emplace_back(field.option, std::move(word));
    }
    info_.check(settings);
    if (shared_->validate) shared_->validate(options);
  }

 private:
  struct Field {
    std::string option;
    std::function<void(std::string_view, Options&)> read;
    std::function<void(const Options&, std::vector<std::string>&)> write;
  };
  struct Shared {
    std::vector<Field> fields;
    std::function<void(const Options&)> validate;
  };

  OptionInfo& last() { return info_.options.back(); }

  PassInfo& info_;
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

/// Gives a caller of the pass's C++ function the checks that one by name gets. `declare` is the
/// function that declares the pass's options.
template <class Options>
void check_options(const Options& options, void (*declare)(PassDeclaration<Options>)) {
  PassInfo info;
  const PassDeclaration<Options> pass(info, nullptr);
  declare(pass);
  pass.check(options);
}

}  // namespace onnx_surgeon
