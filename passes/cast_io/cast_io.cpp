#include "onnx_surgeon/passes/cast_io.h"

#include <fmt/format.h>

#include <algorithm>

#include "casts.h"
#include "onnx_surgeon/interface.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon {
namespace casting {
namespace {

/// Before this, Cast names its type in words.
constexpr int oldest_opset = 6;

DataType new_type_in(const std::string& word) {
  const std::string name = word.substr(word.rfind('=') + 1);
  const auto dtype = parse_data_type(name);
  if (dtype && is_plain(*dtype)) return *dtype;
  throw Error(ErrorCode::invalid_argument, quote(name) + " is no type to cast to")
      .hint("write bool, int8 to int64, uint8 to uint64, bfloat16, or float16 to float64");
}

void declare_options(PassDeclaration<CastIoOptions> pass) {
  pass.validate([](const CastIoOptions& options) {
        if (!options.types.empty()) return;
        throw Error(ErrorCode::invalid_argument, "give " +
                                                     spell_option(OptionName("type", "types")) +
                                                     " as int64=int32, or as NAME=TYPE");
      })
      .option("type", &CastIoOptions::types,
              "int64=int32 for every input and output of a type, or NAME=TYPE with a name or glob")
      .field_name("types")
      .assignment("OLD=NEW")
      .syntax(new_type_in);
}

struct Retyping {
  Value value;
  /// With the old element type.
  Type type;
  DataType dtype;
};

/// The closer choice wins.
enum class Choice { by_type, by_glob, by_name };

/// The inputs and outputs whose types change, in the model's order.
std::vector<Retyping> read_types(const Model& model, const std::vector<std::string>& words,
                                 Report& report) {
  const Graph& graph = model.graph();
  const Inference facts(model);
  const auto type_of = [&](Value value) {
    return value.dtype() == DataType::undefined ? facts.declarable_type(value) : value.type();
  };
  std::vector<Value> all = graph.inputs();
  for (const Value output : graph.outputs()) all.push_back(output);
  // Inputs with a default are often just the weights, so they change only by name.
  std::vector<Value> tensors = all;
  std::erase_if(tensors, [&](Value value) {
    return !type_of(value).is_tensor() ||
           (value.is_input() && (value.initializer() || value.sparse_initializer()));
  });

  std::map<std::pair<std::size_t, Choice>, DataType> chosen;
  for (const std::string& word : words) {
    const std::string old = word.substr(0, word.rfind('='));
    const bool is_name = std::ranges::find(all, old, &Value::name) != all.end();
    const auto old_dtype = is_name ? std::nullopt : parse_data_type(old);
    std::vector<Value> values = tensors;
    if (old_dtype) {
      std::erase_if(values, [&](Value value) { return type_of(value).dtype() != *old_dtype; });
      if (values.empty())
        report.warnings.push_back("no input or output is " + to_string(*old_dtype));
    } else {
      values = values_matching(old, is_name ? all : tensors, "input or output");
    }
    const Choice choice = is_name ? Choice::by_name : old_dtype ? Choice::by_type : Choice::by_glob;
    const DataType dtype = new_type_in(word);
    for (const Value value : values) {
      if (chosen.try_emplace({value.id(), choice}, dtype).first->second == dtype) continue;
      throw Error(ErrorCode::invalid_argument, spell_option(OptionName("type", "types")) +
                                                   " gives " + quote(value.name()) + " two types");
    }
  }

  std::vector<Retyping> changes;
  std::unordered_set<Value> seen;
  for (const Value value : all) {
    std::optional<DataType> dtype;
    for (const Choice choice : {Choice::by_type, Choice::by_glob, Choice::by_name}) {
      if (const auto found = chosen.find({value.id(), choice}); found != chosen.end())
        dtype = found->second;
    }
    if (!dtype || *dtype == type_of(value).dtype() || !seen.insert(value).second) continue;
    changes.push_back({value, type_of(value), *dtype});
  }
  return changes;
}

void require_castable(const Retyping& change) {
  if (!change.type.is_tensor() || !is_plain(change.type.dtype())) {
    throw Error(ErrorCode::unsupported,
                "it is " + to_string(change.type) + ", and only tensors of plain numbers are cast")
        .at(change.value);
  }
  const int opset = change.value.graph().opset();
  const Signature* cast = opset >= oldest_opset ? find_signature("Cast", opset) : nullptr;
  if (cast && cast->outputs.at(0)->accepts(Type(change.dtype))) return;
  throw Error(ErrorCode::unsupported,
              fmt::format("it cannot be cast to {} in opset {}", to_string(change.dtype), opset))
      .at(change.value)
      .hint("run " + spell_pass("set-opset", "13") + " first");
}

/// What a Cast does to the numbers that `to` does not hold.
std::string loss_between(DataType from, DataType to) {
  const std::string name = to_string(to);
  if (to == DataType::boolean) return "every number but 0 becomes true";
  if (to == DataType::float16) return "numbers are rounded to float16, and overflow above 65504";
  if (is_floating(to)) return "numbers are rounded to " + name;
  return is_floating(from) ? "fractions are cut off, and numbers may not fit in " + name
                           : "numbers that do not fit in " + name + " wrap around";
}

void cast_default(Value input, DataType dtype) {
  const auto fallback = input.initializer();
  if (!fallback && !input.sparse_initializer()) return;
  if (fallback) {
    const Tensor cast = fallback->cast(dtype);
    if (cast.cast(fallback->dtype()) == *fallback) return input.set_initializer(cast);
  }
  throw Error(ErrorCode::unsupported, "its default cannot be kept as " + to_string(dtype))
      .at(input);
}

class Caster {
 public:
  explicit Caster(Model& model) : model_(model) {}

  void change_input(const Retyping& change) {
    const auto& [input, type, dtype] = change;
    const std::string subject = "input " + quote(input.name());
    const DataType old = type.dtype();
    if (describe_input(input)) {
      prune_records(model_, {input});
      warnings_.add(subject, "its record is removed, as a frame is uint8; it still takes 0 to 255");
    }
    cast_default(input, dtype);
    const bool needs_cast = cast_input(input, dtype);
    casts_ += needs_cast ? 1 : 0;
    if (needs_cast && !holds_all(old, dtype)) warnings_.add(subject, loss_between(dtype, old));
    std::string remark = "now " + to_string(dtype);
    if (!holds_all(dtype, old)) {
      remark += ", in which not every " + to_string(old) + " fits";
      if (is_floating(old) && !is_floating(dtype))
        warnings_.add(subject, "nothing is scaled, so the model now gets whole numbers only");
    }
    notes_.add(subject, remark);
  }

  NewOutput change_output(const Inference& facts, const Retyping& change) {
    const auto& [output, type, dtype] = change;
    const std::string subject = "output " + quote(output.name());
    // A plugin describes the boxes of its own node only while they are the output.
    const auto node = output.producer();
    if (node && find_custom_operator(*node) && is_floating(type.dtype()) && type.rank() == 3U) {
      if (const auto boxes = describe_boxes(output)) record_boxes(output, *boxes);
    }
    Value value = source_for(facts, output, dtype);
    const DataType from = value == output ? type.dtype() : facts.dtype(value);
    if (from != dtype) {
      value = Builder::at_end(model_.graph()).op("Cast", {value}, {{"to", dtype}});
      ++casts_;
    }
    if (!holds_all(dtype, from)) warnings_.add(subject, loss_between(from, dtype));
    notes_.add(subject, "now " + to_string(dtype));
    return {value, type.with_dtype(dtype)};
  }

  void describe(Report& report) const {
    report.counts["casts"] = casts_;
    notes_.append_to(report.notes);
    warnings_.append_to(report.warnings);
  }

 private:
  Model& model_;
  std::size_t casts_ = 0;
  Remarks notes_;
  Remarks warnings_;
};

}  // namespace
}  // namespace casting

Report cast_io(Model& model, const CastIoOptions& options) {
  using namespace casting;
  check_options(options, declare_options);
  Report report;
  const std::vector<Retyping> changes = read_types(model, options.types, report);
  if (changes.empty()) return report;

  Transaction transaction(model);
  if (model.opset() == 0) model.set_opset("", oldest_opset + 1);
  Caster caster(model);
  for (const Retyping& change : changes) {
    require_castable(change);
    ++report.counts[change.value.is_input() ? "inputs" : "outputs"];
    if (change.value.is_input()) caster.change_input(change);
  }
  const Inference facts(model);
  std::unordered_map<Value, NewOutput> outputs;
  for (const Retyping& change : changes) {
    if (!change.value.is_input()) outputs[change.value] = caster.change_output(facts, change);
  }
  replace_outputs(model.graph(), outputs);
  transaction.commit();
  report.changes = changes.size();
  caster.describe(report);
  return report;
}

void declare_cast_io(Registry& registry) {
  casting::declare_options(
      registry.add_pass("cast-io", "Change the element types of inputs and outputs", cast_io));
}

}  // namespace onnx_surgeon
