#pragma once

// Passes and operators by name, and plugins. docs/plugins.md is the guide.

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "onnx_surgeon/operators.h"
#include "onnx_surgeon/pass.h"
#include "onnx_surgeon/version.h"

namespace onnx_surgeon {

/// Passes and custom operators by name. Add to it before other threads use it.
class ONNX_SURGEON_API Registry {
 public:
  Registry();
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;
  ~Registry();

  /// Throws if the name is taken.
  template <class Options>
  PassDeclaration<Options> add_pass(std::string name, std::string help,
                                    Report (*run)(Model&, const Options&)) {
    return {add_pass_info(std::move(name), std::move(help)), run};
  }
  /// Throws if its type is taken in its domain. One for a domain goes before one for any.
  void add_operator(CustomOperator custom);
  /// Loads a shared library that uses ONNX_SURGEON_PLUGIN. Loading one twice does nothing.
  void load_plugin(const std::filesystem::path& path);

  /// Sorted by name.
  std::vector<const PassInfo*> passes() const;
  /// Throws, offering the nearest names.
  const PassInfo& pass(std::string_view name) const;
  /// Takes "domain::Op" for one that has a domain.
  const CustomOperator* find_operator(std::string_view op_type) const;

  /// Checks `settings`, and returns the pass ready to run. It knows this registry's operators as
  /// well as those of `registry()`. If it throws, the model is as it was.
  std::function<Report(Model&)> configure(std::string_view name, const Settings& settings) const;

 private:
  friend struct detail::Access;
  struct Data;
  PassInfo& add_pass_info(std::string name, std::string help);

  std::shared_ptr<Data> data_;
};

/// Adds the built-in passes, and the plugins installed with the library, to a registry of your own.
ONNX_SURGEON_API void add_builtins(Registry& registry);

/// The process's registry: the built-in passes, the plugins installed with the library, and
/// whatever has been added since.
ONNX_SURGEON_API Registry& registry();

namespace detail {
/// What a plugin exports. The first two fields never change, so any release can refuse any other's.
struct PluginEntry {
  const char* release;
  /// Differs between standard libraries and their modes.
  std::size_t abi;
  void (*declare)(Registry&);
};
inline constexpr std::size_t plugin_abi = (sizeof(std::string) << 16U) + sizeof(PassInfo);
}  // namespace detail

}  // namespace onnx_surgeon

/// Starts the function in which a plugin declares what it adds:
///
///     ONNX_SURGEON_PLUGIN(registry) { registry.add_pass("tidy", "Tidies up", tidy); }
// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a parameter.
#define ONNX_SURGEON_PLUGIN(parameter)                                                           \
  static void onnx_surgeon_declare(::onnx_surgeon::Registry&);                                   \
  extern "C" ONNX_SURGEON_API const ::onnx_surgeon::detail::PluginEntry* onnx_surgeon_plugin() { \
    static constexpr ::onnx_surgeon::detail::PluginEntry entry{                                  \
        ONNX_SURGEON_VERSION, ::onnx_surgeon::detail::plugin_abi, onnx_surgeon_declare};         \
    return &entry;                                                                               \
  }                                                                                              \
  static void onnx_surgeon_declare(::onnx_surgeon::Registry& parameter)
// NOLINTEND(bugprone-macro-parentheses)
