#include "verify/input_sizes.h"

#include <algorithm>
#include <charconv>

#include "descriptions/frames.h"
#include "onnx_surgeon/spelling.h"
#include "runtime/run.h"

namespace onnx_surgeon {
namespace {

using SizeRule = decltype(SizeVariable::rule);

// A record that no longer fits is no reason not to run the model.
std::optional<InputDescription> recorded_frame(const Value& input) {
  if (input.dtype() != DataType::uint8) return std::nullopt;
  try {
    return describe_input(input);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::map<std::string, Ints> given_shapes(const Graph& graph, const SampleOptions& options) {
  std::map<std::string, Ints> given;
  for (const auto& [name, tensor] : options.inputs) {
    given.emplace(graph.input(name).name(), tensor.dims());
  }
  for (const auto& [name, sizes] : options.shapes) {
    const Value input = graph.input(name);
    const Shape shape(sizes.begin(), sizes.end());
    if (!static_sizes(shape)) {
      throw Error(ErrorCode::invalid_argument, "the shape of " + quote(name) + " is negative");
    }
    runtime::require_fit(name, input.type(), {input.dtype(), shape});
    if (const auto frame = recorded_frame(input)) frame_size_of(shape, frame->layout);
    given.emplace(name, sizes);
  }
  return given;
}

SizeKind kind_of_axis(const Shape& shape, std::size_t axis, InputKind input) {
  if (ascii::lower(shape[axis].symbol()).starts_with("batch")) return SizeKind::batch;
  if (shape.size() == 1) return input == InputKind::lengths ? SizeKind::batch : SizeKind::length;
  if (axis == 0) return SizeKind::batch;
  if (input == InputKind::cache) {
    // ONNX Runtime's model builder leaves the size of a head open too, as "kv_cache_dim".
    const auto is_width = [](const Dim& dim) { return dim.symbol().ends_with("cache_dim"); };
    if (is_width(shape[axis])) return SizeKind::length;
    const auto is_open = [&](const Dim& dim) { return !dim.size() && !is_width(dim); };
    const bool is_last = std::ranges::none_of(std::span(shape).subspan(axis + 1), is_open);
    return is_last ? SizeKind::past : SizeKind::batch;
  }
  return shape.size() == 4 && input != InputKind::mask ? SizeKind::side : SizeKind::length;
}

// A name such as "past + 1" or "2*height", over numbers and the names of other axes.
SizeRule parse_size_formula(std::string_view text,
                            const std::map<std::string, std::size_t>& symbols) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  std::size_t at = text.find_last_of("+-");
  if (at == std::string_view::npos) at = text.find_last_of("*/");
  if (at == std::string_view::npos) {
    if (const auto found = symbols.find(std::string(text)); found != symbols.end()) {
      return [index = found->second](const Ints& numbers) { return numbers[index]; };
    }
    std::uint16_t number = 0;
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (failure != std::errc() || end != text.data() + text.size()) return {};
    return [number](const Ints&) { return std::int64_t{number}; };
  }
  const char sign = text[at];
  const std::size_t left_end = at > 0 && text.substr(at - 1, 2) == "//" ? at - 1 : at;
  const SizeRule left = parse_size_formula(text.substr(0, left_end), symbols);
  const SizeRule right = parse_size_formula(text.substr(at + 1), symbols);
  if (!left || !right) return {};
  return [=](const Ints& numbers) {
    constexpr std::int64_t bound = INT32_MAX;
    const std::int64_t a = std::clamp(left(numbers), -bound, bound);
    const std::int64_t b = std::clamp(right(numbers), -bound, bound);
    if (sign == '/') return b == 0 ? 0 : a / b;
    return sign == '+' ? a + b : sign == '-' ? a - b : a * b;
  };
}

}  // namespace

InputSizes::InputSizes(const Graph& graph, const SampleOptions& options) {
  const auto given = given_shapes(graph, options);
  for (const Value& value : graph.required_inputs()) {
    const auto sizes = given.find(value.name());
    if (value.type().kind() == Type::Kind::optional) continue;
    add_input(value, sizes == given.end() ? std::nullopt : std::optional(sizes->second));
  }
  for (const auto& [name, size] : options.dims) {
    const auto found = by_symbol_.find(name);
    if (found == by_symbol_.end()) {
      std::vector<std::string> names;
      names.reserve(by_symbol_.size());
      for (const auto& entry : by_symbol_) names.push_back(entry.first);
      throw unknown_name("no input has a dimension named", name, names);
    }
    if (size < 0) {
      throw Error(ErrorCode::invalid_argument, "the size of " + quote(name) + " is negative");
    }
    std::optional<std::int64_t>& fixed = variables_[found->second].fixed;
    if (fixed && fixed != size) {
      throw Error(ErrorCode::invalid_argument, "dimension " + quote(name) + " is given as both " +
                                                   std::to_string(*fixed) + " and " +
                                                   std::to_string(size));
    }
    fixed = size;
  }
  add_formula_rules();
  add_sequence_rules();
  for (const Input& input : inputs_) add_frame_rules(input);
}

std::size_t InputSizes::add(SizeVariable variable) {
  variables_.push_back(std::move(variable));
  return variables_.size() - 1;
}

void InputSizes::add_input(const Value& value, const std::optional<Ints>& given) {
  if (!given && !value.type().is_tensor()) {
    throw Error(ErrorCode::unsupported, "input " + quote(value.name()) + " is " +
                                            to_string(value.type()) + ", and not a tensor");
  }
  if (!given && !value.shape()) {
    throw Error(ErrorCode::unsupported, "input " + quote(value.name()) + " declares no shape")
        .hint("give its shape, or its contents");
  }
  const Shape shape =
      !given || value.type().rank() == given->size() ? *value.shape() : Shape(given->size());
  std::string outline;
  for (const Dim& dim : shape) outline += std::to_string(dim.size().value_or(-1)) + ",";

  Input input{value, kind_of_input(value)};
  std::int64_t sides = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    SizeVariable own{.kind = kind_of_axis(shape, axis, input.kind),
                     .fixed = given ? (*given)[axis] : shape[axis].size(),
                     .place = std::ssize(by_symbol_),
                     .is_middle_of_three = shape.size() == 3 && axis == 1};
    if (own.kind == SizeKind::past && is_from_encoder(value)) own.kind = SizeKind::length;
    if (own.kind == SizeKind::side && !shape[axis].size()) own.place = sides++;

    // The layers' caches are alike, even where each has names of its own.
    std::size_t shared = variables_.size();
    const std::string& symbol = shape[axis].symbol();
    if (by_symbol_.contains(symbol)) {
      shared = by_symbol_.at(symbol);
    } else if (input.kind == InputKind::cache && !shape[axis].size()) {
      const std::string key = outline + std::to_string(axis) + (is_from_encoder(value) ? "e" : "");
      shared = by_cache_axis_.emplace(key, shared).first->second;
    }
    if (!symbol.empty()) by_symbol_.emplace(symbol, shared);
    if (shared == variables_.size()) add(own);
    if (!variables_[shared].fixed) variables_[shared].fixed = own.fixed;
    input.axes.push_back(own.fixed && own.fixed != variables_[shared].fixed ? add(own) : shared);
    if (own.kind == SizeKind::past && !shape[axis].size() && !past_) past_ = input.axes.back();
  }
  inputs_.push_back(std::move(input));
}

void InputSizes::add_formula_rules() {
  constexpr std::size_t longest_formula = 200;
  for (const auto& [symbol, index] : by_symbol_) {
    if (symbol.size() > longest_formula || symbol.find_first_of("+-*/") == std::string::npos)
      continue;
    variables_[index].rule = parse_size_formula(symbol, by_symbol_);
  }
}

// A decoder's mask covers the cache and the new steps, whatever the exporter has called that.
void InputSizes::add_sequence_rules() {
  for (const Input& input : inputs_) {
    if (is_from_encoder(input.value)) continue;
    const bool leads = !fresh_ || input.value.name().starts_with("decoder_input");
    if (input.kind != InputKind::plain || input.axes.size() < 2 || !leads) continue;
    // Features may come as [batch, channels, steps].
    const auto open =
        std::ranges::find_if(input.axes.begin() + 1, input.axes.end(),
                             [&](std::size_t index) { return !variables_[index].fixed; });
    fresh_ = open == input.axes.end() ? input.axes[1] : *open;
  }
  if (!fresh_ || !past_) return;
  const std::size_t fresh = *fresh_;
  const std::size_t past = *past_;
  if (past != fresh) variables_[past].kind = SizeKind::past;
  for (Input& input : inputs_) {
    if (input.axes.empty() || is_from_encoder(input.value)) continue;
    std::size_t& last = input.axes.back();
    if (input.kind == InputKind::positions && last != fresh) {
      variables_[last].rule = [=](const Ints& numbers) { return numbers[fresh]; };
    }
    if (input.kind != InputKind::mask) continue;
    if (last == fresh || last == past) last = add({});
    const std::size_t total = last;
    variables_[total].rule = [=](const Ints& numbers) { return numbers[past] + numbers[fresh]; };
    if (const auto size = variables_[total].fixed) {
      variables_[past].rule = [=](const Ints& numbers) { return *size - numbers[fresh]; };
    }
  }
}

// A frame must have sides that its layout can hold, and room for the crop.
void InputSizes::add_frame_rules(const Input& input) {
  const auto frame = recorded_frame(input.value);
  if (!frame || frame_dims(*frame, {2, 2}).size() != input.axes.size()) return;
  const auto is_fixed = [&](std::size_t index) { return variables_[index].fixed.has_value(); };
  if (std::ranges::all_of(std::span(input.axes).subspan(1), is_fixed)) return;
  const std::size_t height = add({.kind = SizeKind::side});
  const std::size_t width = add({.kind = SizeKind::side, .place = 1});
  for (std::size_t axis = 1; axis < input.axes.size(); ++axis) {
    variables_[input.axes[axis]].rule = [=](const Ints& numbers) {
      const CropBox crop = frame->crop.value_or(CropBox());
      const ImageSize size{std::max(numbers[height], crop.top + crop.height),
                           std::max(numbers[width], crop.left + crop.width)};
      return frame_dims(*frame, holdable_size(frame->layout, size))[axis];
    };
  }
}

bool InputSizes::has_open(SizeKind kind) const {
  return std::ranges::any_of(variables_, [&](const SizeVariable& variable) {
    return variable.kind == kind && !variable.fixed;
  });
}

SizeChoice InputSizes::choose(const SizeGuess& guess) const {
  SizeChoice choice;
  for (const SizeVariable& variable : variables_) {
    std::optional<std::int64_t>& size = choice.emplace_back(variable.fixed);
    if (size || variable.rule) continue;
    if (variable.kind == SizeKind::batch || (guess.batch_second && variable.is_middle_of_three)) {
      size = guess.batch;
    } else if (variable.kind == SizeKind::side) {
      // Most networks need sides that their strides divide.
      size = guess.side + (guess.staggered ? 32 * (1 + variable.place) : 0);
    } else if (variable.kind == SizeKind::length) {
      size = guess.length + (guess.staggered ? 1 + 2 * (variable.place % 8) : 0);
    } else {
      size = guess.past;
    }
  }
  return choice;
}

Ints InputSizes::resolve(const SizeChoice& choice) const {
  Ints numbers;
  for (const auto& size : choice) numbers.push_back(size.value_or(1));
  // A rule may read the result of a later one.
  for (int round = 0; round < 2; ++round) {
    for (std::size_t index = 0; index < choice.size(); ++index) {
      if (!choice[index])
        numbers[index] = std::max<std::int64_t>(variables_[index].rule(numbers), 0);
    }
  }
  return numbers;
}

std::map<std::string, Ints> InputSizes::shapes(const Ints& numbers) const {
  std::map<std::string, Ints> result;
  for (const Input& input : inputs_) {
    Ints& sizes = result[input.value.name()];
    for (const std::size_t index : input.axes) sizes.push_back(numbers[index]);
  }
  return result;
}

SequenceSteps InputSizes::steps(const Ints& numbers) const {
  return {fresh_ ? numbers[*fresh_] : 1, past_ ? numbers[*past_] : 0};
}

}  // namespace onnx_surgeon
