#include "onnx_surgeon/passes/strip.h"

#include <fmt/format.h>

#include <unordered_set>

#include "onnx_surgeon/documentation.h"
#include "onnx_surgeon/registry.h"
#include "onnx_surgeon/text.h"

namespace onnx_surgeon {

Report strip(Model& model, const StripOptions& options) {
  std::unordered_set<std::string_view> used;
  const RemovedDocumentation removed = remove_documentation(model, [&](const std::string& key) {
    bool is_kept = false;
    for (const std::string& pattern : options.keep) {
      if (!matches_glob(pattern, key)) continue;
      used.insert(pattern);
      is_kept = true;
    }
    return is_kept;
  });
  Report report{.changes = removed.doc_strings + removed.properties,
                .counts = {{"doc strings", removed.doc_strings},
                           {"entries", removed.properties},
                           {"bytes", removed.bytes}}};
  if (report.changes > 0) {
    report.notes.push_back(
        fmt::format("removed {} and {} metadata {}, {} of text",
                    counted(removed.doc_strings, "doc string"), removed.properties,
                    removed.properties == 1 ? "entry" : "entries", byte_count(removed.bytes)));
  }
  for (const std::string& pattern : options.keep) {
    if (!used.contains(pattern)) report.warnings.push_back("no key to keep fits " + quote(pattern));
  }
  return report;
}

void declare_strip(Registry& registry) {
  registry
      .add_pass("strip",
                "Remove doc strings, stack traces and the metadata of nodes and values. The "
                "model's own metadata stays",
                strip)
      .keeps_meaning()
      .option("keep", &StripOptions::keep, "A key or glob of metadata to keep");
}

}  // namespace onnx_surgeon
