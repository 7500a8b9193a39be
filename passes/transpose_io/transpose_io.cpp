#include "onnx_surgeon/passes/transpose_io.h"

#include <fmt/format.h>

#include <algorithm>

#include "onnx_surgeon/interface.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon {
namespace transposing {
namespace {

void declare_options(PassDeclaration<TransposeIoOptions> pass) {
  pass.validate([](const TransposeIoOptions& options) {
        if (!options.to.empty()) return;
        throw Error(ErrorCode::invalid_argument, "give " + spell_option("to") + " as nhwc or nchw");
      })
      .argument("to", &TransposeIoOptions::to, "The new layout")
      .choices({"nhwc", "nchw"})
      .option("input", &TransposeIoOptions::inputs,
              "A name or glob of inputs; if nothing is named, the one that takes a picture")
      .field_name("inputs")
      .option("output", &TransposeIoOptions::outputs, "A name or glob of outputs")
      .field_name("outputs");
}

/// The layout to end in.
struct Layout {
  bool channels_last;

  std::string name() const { return channels_last ? "NHWC" : "NCHW"; }
  /// The permutation that leads here from the other layout, and the one that leads back.
  Ints into() const { return channels_last ? Ints{0, 2, 3, 1} : Ints{0, 3, 1, 2}; }
  Ints back() const { return Layout{!channels_last}.into(); }
  PixelLayout pixels() const {
    return channels_last ? PixelLayout::interleaved : PixelLayout::planar;
  }
};

template <class T>
std::vector<T> permuted(const std::vector<T>& items, const Ints& order) {
  std::vector<T> result;
  for (const std::int64_t axis : order) result.push_back(items.at(static_cast<std::size_t>(axis)));
  return result;
}

bool moves_nothing(const Ints& order) { return std::ranges::is_sorted(order); }

/// Nullopt unless the node is a sound Transpose of rank 4.
std::optional<Ints> order_of(const Node& node) {
  if (!node.is("Transpose")) return std::nullopt;
  const Ints reversed{3, 2, 1, 0};
  const Ints order = node.ints_attribute("perm").value_or(reversed);
  return std::ranges::is_permutation(order, reversed) ? std::optional(order) : std::nullopt;
}

/// Whether the input's record, or else its shape, shows a picture in this layout.
bool is_picture_in(Value input, const Layout& layout) {
  if (const auto frame = describe_input(input)) return frame->layout == layout.pixels();
  const auto axes = image_axes(input.shape().value_or(Shape()));
  return axes && axes->channels_last() == layout.channels_last &&
         (*input.shape())[axes->channels].size() > 0;
}

/// Empty if the pictures are in that layout already.
std::vector<Value> picture_inputs(const Graph& graph, const Layout& layout) {
  std::vector<Value> recorded;
  std::vector<Value> likely;
  bool is_done = false;
  for (const Value input : graph.required_inputs()) {
    if (is_picture_in(input, layout)) {
      is_done = true;
    } else if (describe_input(input)) {
      recorded.push_back(input);
    } else if (is_picture_in(input, Layout{!layout.channels_last})) {
      likely.push_back(input);
    }
  }
  if (!recorded.empty()) return recorded;
  if (likely.size() + (is_done ? 1 : 0) == 1) return likely;
  // A cache of three heads has the shape of a picture too.
  throw Error(ErrorCode::unsupported,
              likely.empty()
                  ? "no input is plainly a picture, of rank 4 with 1 or 3 channels"
                  : quote(likely[0].name()) + " is not the only input that may be a picture")
      .hint("name what to transpose, with " + spell_option(OptionName("input", "inputs")) + " or " +
            spell_option(OptionName("output", "outputs")));
}

/// A glob passes over what has another rank.
std::vector<Value> named(const std::vector<std::string>& patterns, const std::vector<Value>& all,
                         const std::function<Type(Value)>& type_of, const std::string& kind) {
  const auto has_four_axes = [&](Value value) {
    return type_of(value).is_tensor() && type_of(value).rank() == 4U;
  };
  std::vector<Value> chosen;
  std::unordered_set<Value> seen;
  for (const std::string& pattern : patterns) {
    std::vector<Value> values = values_matching(pattern, all, kind);
    const Value first = values.front();
    std::erase_if(values, [&](Value value) { return !has_four_axes(value); });
    if (values.empty()) {
      throw Error(ErrorCode::shape_mismatch,
                  "it is " + to_string(type_of(first)) + ", and NCHW and NHWC have rank 4")
          .at(first);
    }
    for (const Value value : values) {
      if (seen.insert(value).second) chosen.push_back(value);
    }
  }
  return chosen;
}

class Transposer {
 public:
  Transposer(Model& model, Layout layout) : model_(model), layout_(layout) {}

  void change_input(Value input) {
    require_one_role(input);
    if (input.initializer() || input.sparse_initializer()) {
      throw Error(ErrorCode::unsupported, "it has a default, which is in the old layout").at(input);
    }
    const std::string subject = "input " + quote(input.name());
    auto frame = describe_input(input);
    if (frame && frame->layout == layout_.pixels())
      return notes_.add(subject, layout_.name() + " already");
    if (frame && frame->layout != Layout{!layout_.channels_last}.pixels()) {
      throw Error(ErrorCode::unsupported,
                  fmt::format("it takes {} frames, which have no axis of channels",
                              pixel_layout_names.at(static_cast<std::size_t>(frame->layout))))
          .at(input);
    }
    if (is_picture_in(input, layout_) && !is_picture_in_both(input))
      warnings_.add(subject, "its shape looked like " + layout_.name() + " already");

    input.set_type(moved(input.type()));
    restore_for_readers(input);
    if (frame) {
      frame->layout = layout_.pixels();
      record_input(input, *frame);
    }
    notes_.add(subject, "now " + to_string(input.type()));
    ++report_.counts["inputs"];
  }

  NewOutput change_output(Value output, const Type& type) {
    require_one_role(output);
    const std::string subject = "output " + quote(output.name());
    if (describe_boxes(output)) {
      described_.push_back(output);
      warnings_.add(subject, "its record is removed, as it no longer has a row for each object");
    }
    Value value = output;
    Ints order = layout_.into();
    if (const auto earlier = output.producer() ? order_of(*output.producer()) : std::nullopt) {
      value = output.producer()->input(0);
      order = permuted(*earlier, order);
    }
    if (!moves_nothing(order)) value = transpose(Builder::at_end(model_.graph()), value, order);
    notes_.add(subject, "now " + to_string(moved(type)));
    ++report_.counts["outputs"];
    return {value, moved(type)};
  }

  /// All at once, since each change copies the model's metadata.
  void drop_output_records() {
    if (!described_.empty()) prune_records(model_, described_);
  }

  Report report() && {
    report_.changes = report_.counts["inputs"] + report_.counts["outputs"];
    notes_.append_to(report_.notes);
    warnings_.append_to(report_.warnings);
    return std::move(report_);
  }

 private:
  static bool is_picture_in_both(Value input) {
    return (*input.shape())[1].size() == (*input.shape())[3].size();
  }

  static void require_one_role(Value value) {
    if (!value.is_input() || !value.is_output()) return;
    throw Error(ErrorCode::unsupported,
                "it is both an input and an output, and one name cannot have two layouts")
        .at(value);
  }

  Type moved(const Type& type) const {
    return type.with_shape(permuted(*type.shape(), layout_.into()));
  }

  Value transpose(Builder build, Value value, const Ints& order) {
    ++report_.counts["transposes"];
    return build.op("Transpose", {value}, {{"perm", order}});
  }

  void restore_for_readers(Value input) {
    Graph& graph = model_.graph();
    Value restored;
    for (const auto& [reader, index] : input.uses()) {
      if (const auto later = order_of(reader)) {
        const Ints order = permuted(layout_.back(), *later);
        reader.set_attribute({"perm", order});
        if (moves_nothing(order)) bypass_node(reader);
        continue;
      }
      if (!restored) {
        restored = transpose(Builder::at_start(graph), input, layout_.back());
        const std::string old = ascii::lower(Layout{!layout_.channels_last}.name());
        restored.rename(graph.unique_name(input.name() + "_" + old));
      }
      reader.set_input(index, restored);
    }
  }

  Model& model_;
  Layout layout_;
  std::vector<Value> described_;
  Report report_;
  Remarks notes_;
  Remarks warnings_;
};

}  // namespace
}  // namespace transposing

Report transpose_io(Model& model, const TransposeIoOptions& options) {
  using namespace transposing;
  check_options(options, declare_options);
  const Layout layout{ascii::lower(options.to) == "nhwc"};
  Graph& graph = model.graph();
  const Inference facts(model);
  const auto type_of = [&](Value value) {
    return value.shape() ? value.type() : facts.declarable_type(value);
  };
  const std::vector<Value> outputs = named(options.outputs, graph.outputs(), type_of, "output");
  const std::vector<Value> inputs = options.inputs.empty() && outputs.empty()
                                        ? picture_inputs(graph, layout)
                                        : named(options.inputs, graph.inputs(), type_of, "input");
  if (inputs.empty() && outputs.empty())
    return {.notes = {"the picture is " + layout.name() + " already"}};
  std::vector<Type> types;
  types.reserve(outputs.size());
  for (const Value output : outputs) types.push_back(type_of(output));

  Transaction transaction(model);
  Transposer transposer(model, layout);
  for (const Value input : inputs) transposer.change_input(input);
  std::unordered_map<Value, NewOutput> heirs;
  for (std::size_t index = 0; index < outputs.size(); ++index)
    heirs[outputs[index]] = transposer.change_output(outputs[index], types[index]);
  transposer.drop_output_records();
  if (!heirs.empty()) replace_outputs(graph, heirs);
  transaction.commit();
  return std::move(transposer).report();
}

void declare_transpose_io(Registry& registry) {
  transposing::declare_options(registry.add_pass(
      "transpose-io", "Change inputs and outputs between NCHW and NHWC", transpose_io));
}

}  // namespace onnx_surgeon
