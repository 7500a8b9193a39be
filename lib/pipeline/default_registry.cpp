// The one place that knows every pass.

#include "ir/access.h"
#include "registry/data.h"
#include "registry/plugins.h"

namespace onnx_surgeon {

/// Generated from the folders of passes/.
void declare_builtin_passes(Registry& registry);

namespace {

const detail::OperatorTable& operators_of_process() {
  return detail::Access::data(registry())->operators;
}

[[maybe_unused]] const bool is_handed_down =
    (detail::set_default_operators(operators_of_process), true);

}  // namespace

void add_builtins(Registry& registry) {
  declare_builtin_passes(registry);
  for (const auto& path : detail::bundled_plugins()) registry.load_plugin(path);
}

Registry& registry() {
  // Never destroyed: it holds code from plugins, which may be gone by then.
  static Registry* const shared = [] {
    auto made = std::make_unique<Registry>();
    add_builtins(*made);
    return made.release();
  }();
  return *shared;
}

}  // namespace onnx_surgeon
