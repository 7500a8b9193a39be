#include "onnx_surgeon/passes/set_metadata.h"

#include <algorithm>
#include <unordered_set>

#include "onnx_surgeon/interface.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon {
namespace {

void require_an_edit(const SetMetadataOptions& options) {
  if (options.set.empty() && options.remove.empty() && !options.doc_string &&
      !options.producer_name && !options.producer_version && !options.domain &&
      !options.model_version && !options.graph_name) {
    throw Error(ErrorCode::invalid_argument, "give " + spell_option("set") + " as KEY=TEXT, " +
                                                 spell_option("remove") + ", or a field to change");
  }
  if (options.graph_name == "") {
    throw Error(ErrorCode::invalid_argument,
                spell_option("graph-name") + " is empty, and ONNX wants a name");
  }
  std::unordered_set<std::string> keys;
  for (const std::string& word : options.set) {
    const std::string key = word.substr(0, word.find('='));
    if (key.empty()) throw Error(ErrorCode::invalid_argument, quote(word) + " has no key");
    if (keys.insert(key).second) continue;
    throw Error(ErrorCode::invalid_argument,
                spell_option("set") + " names " + quote(key) + " twice");
  }
}

void declare_options(PassDeclaration<SetMetadataOptions> pass) {
  using Options = SetMetadataOptions;
  pass.validate(require_an_edit)
      .keeps_meaning()
      .option("set", &Options::set, "KEY=TEXT: add or replace an entry")
      .assignment("KEY=TEXT")
      .option("remove", &Options::remove, "A key or glob of entries to remove first")
      .option("doc-string", &Options::doc_string, "The model's description; empty text clears it")
      .option("producer-name", &Options::producer_name, "The tool that made the model")
      .option("producer-version", &Options::producer_version, "That tool's release")
      .option("domain", &Options::domain, "The model's namespace, such as com.example")
      .option("model-version", &Options::model_version, "The model's own version")
      .option("graph-name", &Options::graph_name, "The name of the main graph");
}

void remove_entries(Metadata& metadata, const std::vector<std::string>& patterns, Report& report) {
  std::vector<std::string> keys;
  keys.reserve(metadata.properties.size());
  for (const auto& entry : metadata.properties) keys.push_back(entry.first);
  for (const std::string& pattern : patterns) {
    const bool is_exact = std::ranges::find(keys, pattern) != keys.end();
    const auto fits = [&](const std::string& key) {
      return is_exact ? key == pattern : matches_glob(pattern, key);
    };
    if (std::ranges::none_of(keys, fits)) {
      throw unknown_name(
          is_glob(pattern) ? "no key of the metadata fits" : "the metadata has no key", pattern,
          keys);
    }
    std::erase_if(metadata.properties, [&](const auto& entry) {
      if (!fits(entry.first)) return false;
      ++report.counts["removed"];
      report.notes.push_back("removed " + quote(entry.first));
      return true;
    });
  }
}

void set_entry(Metadata& metadata, const Assignment& entry, Report& report) {
  bool is_present = false;
  bool differs = false;
  for (auto& [key, value] : metadata.properties) {
    if (key != entry.name) continue;
    is_present = true;
    differs = std::exchange(value, entry.text) != entry.text || differs;
  }
  if (is_present && !differs) return;
  if (!is_present) metadata.properties.emplace_back(entry.name, entry.text);
  ++report.counts["set"];
  report.notes.push_back((is_present ? "replaced " : "added ") + quote(entry.name));
}

/// Our own records are read by other passes, so one that is set must be sound.
void require_sound_record(const Graph& graph, const std::string& key) {
  if (!key.starts_with("onnx_surgeon.")) return;
  const Value value = graph.find_value(key.substr(key.find(':') + 1));
  if (value && value.is_input()) describe_input(value);
  if (value && value.is_output()) describe_boxes(value);
}

}  // namespace

Report set_metadata(Model& model, const SetMetadataOptions& options) {
  check_options(options, declare_options);
  Report report;
  Metadata metadata = model.metadata();
  Provenance provenance = model.provenance();
  std::string graph_name = model.graph().name();
  remove_entries(metadata, options.remove, report);
  for (const std::string& word : options.set) set_entry(metadata, *split_assignment(word), report);
  const auto set_field = [&](auto& field, const auto& given, const std::string& what) {
    if (!given || field == *given) return;
    field = *given;
    ++report.counts["set"];
    report.notes.push_back("set the " + what);
  };
  set_field(metadata.doc_string, options.doc_string, "doc string");
  set_field(provenance.producer_name, options.producer_name, "producer's name");
  set_field(provenance.producer_version, options.producer_version, "producer's version");
  set_field(provenance.domain, options.domain, "domain");
  set_field(provenance.model_version, options.model_version, "model's version");
  set_field(graph_name, options.graph_name, "graph's name");
  report.changes = report.notes.size();
  if (report.changes == 0) return report;

  Transaction transaction(model);
  model.set_metadata(std::move(metadata));
  model.set_provenance(std::move(provenance));
  model.graph().rename(std::move(graph_name));
  for (const std::string& word : options.set)
    require_sound_record(model.graph(), split_assignment(word)->name);
  transaction.commit();
  return report;
}

void declare_set_metadata(Registry& registry) {
  declare_options(registry.add_pass(
      "set-metadata", "Add, change or remove the model's own metadata", set_metadata));
}

}  // namespace onnx_surgeon
