#include "json.h"

#include <array>
#include <nlohmann/json.hpp>

namespace onnx_surgeon::cli {
namespace {

using Json = nlohmann::ordered_json;

// As ASCII, no name can hold a control character for the terminal.
std::string json_text(const Json& root) {
  return root.dump(2, ' ', true, Json::error_handler_t::replace);
}

Json json_of(const Comparison& comparison) {
  return {{"name", comparison.name},
          {"agrees", comparison.agrees},
          {"largest_error", comparison.largest_error},
          {"relative_error", comparison.relative_error},
          {"cosine", comparison.cosine ? Json(*comparison.cosine) : Json()},
          {"top1", comparison.top1 ? Json(*comparison.top1) : Json()},
          {"mismatches", comparison.mismatches},
          {"summary", comparison.summary}};
}

Json json_of(const NamedTensors& inputs) {
  Json list = Json::array();
  for (const auto& [name, tensor] : inputs) {
    list.push_back({{"name", name}, {"type", to_string(tensor.type())}});
  }
  return list;
}

Json json_of(const Verification& verification) {
  Json entry{{"agrees", verification.agrees},    {"inputs", json_of(verification.inputs)},
             {"tried", Json::array()},           {"outputs", Json::array()},
             {"first_difference", nullptr},      {"lost_value", verification.lost_value},
             {"warnings", verification.warnings}};
  for (const NamedTensors& inputs : verification.tried) entry["tried"].push_back(json_of(inputs));
  for (const Comparison& output : verification.outputs) entry["outputs"].push_back(json_of(output));
  if (verification.first_difference) {
    Json& first = entry["first_difference"];
    first = json_of(*verification.first_difference);
    first["node"] = verification.first_node;
  }
  return entry;
}

Json json_of(const std::vector<std::filesystem::path>& files) {
  Json list = Json::array();
  for (const auto& file : files) list.push_back(file.string());
  return list;
}

Json json_of(const DiffCounts& counts) {
  return {{"removed", counts.removed}, {"added", counts.added}, {"changed", counts.changed}};
}

Json json_of(const DiffSummary& summary) {
  const auto both = [](const auto& pair) {
    return Json{{"before", pair.first}, {"after", pair.second}};
  };
  Json operators = Json::array();
  for (const auto& [op_type, counts] : summary.operators) {
    operators.push_back(
        {{"operator", op_type}, {"before", counts.first}, {"after", counts.second}});
  }
  return {{"inputs", json_of(summary.inputs)},
          {"outputs", json_of(summary.outputs)},
          {"weights", json_of(summary.weights)},
          {"nodes", json_of(summary.nodes)},
          {"functions", json_of(summary.functions)},
          {"other", json_of(summary.other)},
          {"node_count", both(summary.node_count)},
          {"weight_bytes", both(summary.weight_bytes)},
          {"operators", operators}};
}

}  // namespace

std::string edit_json(const StepResults& steps, const SavedFiles& saved) {
  Json root{{"steps", Json::array()},
            {"data_files", json_of(saved.data_files)},
            {"old_data_files", json_of(saved.old_data_files)}};
  for (const auto& [pass, result] : steps) {
    root["steps"].push_back(
        {{"pass", pass},
         {"changes", result.report.changes},
         {"counts", result.report.counts},
         {"notes", result.report.notes},
         {"warnings", result.report.warnings},
         {"seconds", result.seconds},
         {"verification", result.verification ? json_of(*result.verification) : Json()}});
  }
  return json_text(root);
}

std::string diff_json(const std::vector<Difference>& differences, const DiffSummary& summary,
                      bool only_stat) {
  constexpr std::array kinds{"removed", "added", "changed"};
  Json root{{"equal", differences.empty()}, {"stat", json_of(summary)}};
  if (only_stat) return json_text(root);
  root["differences"] = Json::array();
  for (const Difference& each : differences) {
    root["differences"].push_back({{"kind", kinds.at(static_cast<std::size_t>(each.kind))},
                                   {"path", each.path},
                                   {"before", each.before},
                                   {"after", each.after},
                                   {"summary", each.summary}});
  }
  return json_text(root);
}

std::string verify_json(const Verification& verification) {
  Json root = json_of(verification);
  root["atol"] = verification.tolerance.atol;
  root["rtol"] = verification.tolerance.rtol;
  root["peak_rtol"] = verification.tolerance.peak_rtol;
  return json_text(root);
}

std::string check_json(const Error* fault) {
  return json_text({{"valid", fault == nullptr},
                    {"message", fault ? fault->message() : ""},
                    {"hint", fault ? fault->hint() : ""}});
}

std::string check_json(const TargetCheck& check) {
  Json root{{"target", check.target},      {"release", check.release},
            {"checked", check.checked},    {"accepted", check.objections.empty()},
            {"objections", Json::array()}, {"doubts", check.doubts}};
  for (const Objection& objection : check.objections) {
    root["objections"].push_back({{"cause", objection.cause},
                                  {"subjects", objection.subjects},
                                  {"nodes", objection.nodes},
                                  {"repair", objection.repair},
                                  {"needs_dequantize", objection.needs_dequantize},
                                  {"note", objection.note}});
  }
  return json_text(root);
}

}  // namespace onnx_surgeon::cli
