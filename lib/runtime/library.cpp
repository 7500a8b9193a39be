// Finding ONNX Runtime's shared library.

#include "runtime/library.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <string_view>
#include <vector>

#include "onnx_surgeon/runtime.h"

namespace onnx_surgeon {
namespace runtime {
namespace {

using Paths = std::vector<std::filesystem::path>;

std::mutex chosen_library_lock;
std::filesystem::path chosen_library;

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

std::filesystem::path own_folder() {
  Dl_info info{};
  if (dladdr(&chosen_library_lock, &info) == 0 || !info.dli_fname) return {};
  return std::filesystem::path(info.dli_fname).lexically_normal().parent_path();
}

Paths entries_starting(const std::filesystem::path& folder, std::string_view prefix) {
  Paths found;
  std::error_code failed;
  for (std::filesystem::directory_iterator entry(folder, failed), end; !failed && entry != end;
       entry.increment(failed)) {
    if (entry->path().filename().native().starts_with(prefix)) found.push_back(entry->path());
  }
  std::ranges::sort(found, std::greater());
  return found;
}

// Where a Python may be installed. Relative folders are left out: whatever happens to lie in the
// working folder must not be loaded as code.
Paths python_prefixes() {
  Paths prefixes{environment("VIRTUAL_ENV"), environment("CONDA_PREFIX")};
  const std::string search = environment("PATH");
  for (std::size_t start = 0; start < search.size();) {
    const std::size_t end = std::min(search.find(':', start), search.size());
    prefixes.push_back(std::filesystem::path(search.substr(start, end - start)).parent_path());
    start = end + 1;
  }
  prefixes.push_back(std::filesystem::path(environment("HOME")) / ".local");
  std::erase_if(prefixes, [](const auto& prefix) { return !prefix.is_absolute(); });
  return prefixes;
}

Paths wheel_libraries() {
  // In our own wheel, site-packages is one or two folders up.
  Paths sites{own_folder().parent_path(), own_folder().parent_path().parent_path()};
  std::erase_if(sites, [](const auto& site) { return !site.is_absolute(); });
  for (const auto& prefix : python_prefixes()) {
    for (const auto& python : entries_starting(prefix / "lib", "python3")) {
      sites.insert(sites.end(), {python / "site-packages", python / "dist-packages"});
    }
  }
  Paths libraries;
  for (const auto& site : sites) {
    const Paths found = entries_starting(site / "onnxruntime/capi", "libonnxruntime.");
    libraries.insert(libraries.end(), found.begin(), found.end());
  }
  return libraries;
}

// A bare name is looked for in our run path and in the system's folders.
Paths ordinary_libraries() {
  Paths libraries;
  for (const char* name : {"libonnxruntime.so.1", "libonnxruntime.so", "libonnxruntime.dylib"}) {
    libraries.insert(libraries.end(), {own_folder() / name, name});
  }
  return libraries;
}

void* entry_point_of(const std::filesystem::path& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  return handle ? dlsym(handle, "OrtGetApiBase") : nullptr;
}

std::filesystem::path named_library() {
  if (std::string named = environment("ONNX_SURGEON_ORT"); !named.empty()) return named;
  const std::scoped_lock lock(chosen_library_lock);
  return chosen_library;
}

}  // namespace

Error unavailable(std::string cause) {
  return Error(ErrorCode::runtime_unavailable, std::move(cause))
      .hint(
          "`pip install onnxruntime`, or `conda install -c conda-forge onnxruntime-cpp`, or set "
          "ONNX_SURGEON_ORT to the path of libonnxruntime.so");
}

void* load_entry_point() {
  // Recent releases start their telemetry, with files and a device id, before the API can say no.
  ::setenv("ORT_DISABLE_TELEMETRY", "1", 0);
  // No other library stands in for one that was asked for by name.
  if (const auto named = named_library(); !named.empty()) {
    if (void* entry = entry_point_of(named)) return entry;
    const char* reason = dlerror();
    throw unavailable("cannot load ONNX Runtime: " + printable(reason ? reason : named.c_str()));
  }
  for (const auto candidates : {ordinary_libraries, wheel_libraries}) {
    for (const auto& library : candidates()) {
      if (void* entry = entry_point_of(library)) return entry;
    }
  }
  throw unavailable("running a model needs ONNX Runtime, which was not found");
}

}  // namespace runtime

void set_runtime_library(const std::filesystem::path& library) {
  const std::scoped_lock lock(runtime::chosen_library_lock);
  runtime::chosen_library = library;
}

}  // namespace onnx_surgeon
