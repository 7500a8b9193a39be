#include "onnx_surgeon/interface.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/edits.h"
#include "onnx_surgeon/shapes.h"

namespace onnx_surgeon {

bool is_glob(std::string_view word) { return word.find_first_of("*?[") != std::string_view::npos; }

std::vector<Value> values_matching(const std::string& pattern, const std::vector<Value>& candidates,
                                   std::string_view kind) {
  const auto exact = std::ranges::find(candidates, pattern, &Value::name);
  if (exact != candidates.end()) return {*exact};
  std::vector<Value> found;
  std::vector<std::string> others;
  for (const Value value : candidates) {
    if (matches_glob(pattern, value.name())) {
      found.push_back(value);
    } else {
      others.push_back(value.name());
    }
  }
  if (!found.empty()) return found;
  throw unknown_name(fmt::format("no {} {}", kind, is_glob(pattern) ? "fits" : "is named"), pattern,
                     others);
}

void replace_outputs(Graph& graph, const std::unordered_map<Value, NewOutput>& heirs) {
  std::vector<Value> outputs = graph.outputs();
  std::vector<Value> retired;
  std::unordered_set<Value> named;
  ValueMap done;
  for (Value& output : outputs) {
    const auto found = heirs.find(output);
    if (found == heirs.end()) continue;
    Value& heir = done[output];
    if (!heir) {
      heir = found->second.value;
      if (!heir.producer() || heir.is_output() || !named.insert(heir).second)
        heir = Builder::at_end(graph).op("Identity", {heir});
      ValueInfo info(output);
      info.type = found->second.type;
      output.rename(graph.unique_name(info.name));
      info.give_to(heir);
      // Exporters give one name to outputs' axes of different sizes. Inside the graph, ONNX Runtime
      // would share their buffers.
      output.set_type(
          with_dims(output.type(), [](const Dim& dim) { return dim.size() ? dim : Dim(); }));
      output.set_metadata({});
      retired.push_back(output);
    }
    output = heir;
  }
  graph.set_outputs(outputs);
  erase_unused(retired);
}

}  // namespace onnx_surgeon
