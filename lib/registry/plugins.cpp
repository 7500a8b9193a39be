#include "registry/plugins.h"

#include <dlfcn.h>

#include <algorithm>

namespace onnx_surgeon::detail {
namespace {

/// "1.2" of "1.2.3". Patch releases keep the binary interface.
std::string_view series_of(std::string_view release) {
  return release.substr(0, release.rfind('.'));
}

const PluginEntry& entry_of(void* library) {
  const auto find_entry =
      reinterpret_cast<const PluginEntry* (*)()>(::dlsym(library, "onnx_surgeon_plugin"));
  if (!find_entry) {
    throw Error(ErrorCode::plugin, "this library is not an onnx-surgeon plugin")
        .hint("a plugin declares its passes in ONNX_SURGEON_PLUGIN(registry) { ... }");
  }
  return *find_entry();
}

}  // namespace

const PluginEntry& open_plugin(const std::filesystem::path& path) {
  // Lazy binding lets another release's plugin get as far as saying which release it is.
  void* library = ::dlopen(std::filesystem::absolute(path).c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!library) throw Error(ErrorCode::plugin, "cannot load the plugin: " + printable(::dlerror()));
  const PluginEntry& entry = entry_of(library);
  if (series_of(entry.release) != series_of(version())) {
    throw Error(ErrorCode::plugin, "the plugin was built for release " + printable(entry.release) +
                                       ", and this is " + std::string(version()))
        .hint("build it again with this release's headers");
  }
  if (entry.abi != plugin_abi) {
    throw Error(ErrorCode::plugin, "the plugin was built with another C++ standard library or ABI")
        .hint("build it again with the compiler and settings that onnx-surgeon was built with");
  }
  // A missing symbol must be an error now, not the end of the process in the middle of a pass.
  ::dlclose(library);
  library = ::dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) throw Error(ErrorCode::plugin, "cannot load the plugin: " + printable(::dlerror()));
  return entry_of(library);
}

std::vector<std::filesystem::path> bundled_plugins() {
  static const char inside_this_library = 0;
  Dl_info self{};
  if (::dladdr(&inside_this_library, &self) == 0) return {};
  std::error_code ignored;
  const auto folder =
      std::filesystem::canonical(self.dli_fname, ignored).parent_path() / "onnx-surgeon";
  std::vector<std::filesystem::path> found;
  if (ignored) return found;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == ".so") found.push_back(entry.path());
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace onnx_surgeon::detail
