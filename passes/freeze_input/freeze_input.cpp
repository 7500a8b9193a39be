#include "onnx_surgeon/passes/freeze_input.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "onnx_surgeon/fault_check.h"
#include "onnx_surgeon/npy.h"
#include "onnx_surgeon/registry.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon {
namespace {

/// A list typed by hand fills no more than this; a larger constant comes from a file.
constexpr double max_filled_elements = 1 << 26;

std::string_view trimmed(std::string_view text, std::string_view padding) {
  const std::size_t first = text.find_first_not_of(padding);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(padding) - first + 1);
}

std::vector<std::string> split_list(std::string_view text, DataType dtype) {
  const std::string_view padding = dtype == DataType::string ? "" : " \t[]";
  std::vector<std::string> words;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    words.emplace_back(trimmed(text.substr(start, end - start), padding));
    start = end + 1;
  }
  return words;
}

/// The shape that `count` listed elements have, or that one element fills.
Ints dims_for(const Type& type, std::size_t count) {
  const auto listed = static_cast<std::int64_t>(count);
  if (!type.shape()) return count == 1 ? Ints{} : Ints{listed};
  Ints dims;
  std::vector<std::size_t> open;
  double fixed = 1;
  for (const Dim& dim : *type.shape()) {
    if (!dim.size()) open.push_back(dims.size());
    dims.push_back(dim.size().value_or(1));
    fixed *= static_cast<double>(dims.back());
  }
  if (count == 1 && !open.empty()) {
    throw Error(ErrorCode::shape_mismatch,
                "one number cannot fill its open shape " + to_string(*type.shape()))
        .hint("fix the shape first with " + spell_pass("set-shapes") + ", or give NAME=FILE.npy");
  }
  if (fixed == static_cast<double>(count)) return dims;
  if (count == 1 && fixed <= max_filled_elements) return dims;
  if (open.size() == 1 && fixed > 0 && std::fmod(static_cast<double>(count), fixed) == 0) {
    dims[open[0]] = listed / static_cast<std::int64_t>(fixed);
    return dims;
  }
  throw Error(ErrorCode::shape_mismatch,
              fmt::format("its shape {} cannot be made of {}", to_string(*type.shape()),
                          counted(count, "element")))
      .hint("list every element, or give NAME=FILE.npy");
}

Error not_a(DataType dtype, const std::string& word) {
  return {ErrorCode::invalid_argument,
          fmt::format("{}: {} is not a value of type {}",
                      spell_option(OptionName("value", "values")), quote(word), to_string(dtype))};
}

template <class T>
T read_number(const std::string& word, DataType dtype) {
  T number{};
  const char* end = word.data() + word.size();
  const auto [stop, error] =
      std::from_chars(word.data() + (word.starts_with('+') ? 1 : 0), end, number);
  if (error != std::errc() || stop != end) throw not_a(dtype, word);
  return number;
}

/// One element, as a scalar. Throws unless `dtype` can hold it.
Tensor read_element(const std::string& word, DataType dtype) {
  if (dtype == DataType::boolean) {
    bool truth = false;
    detail::read_word(word, truth);
    return Tensor::scalar(truth ? 1 : 0, dtype);
  }
  if (dtype == DataType::uint64) {
    return Tensor::of<std::uint64_t>({}, {read_number<std::uint64_t>(word, dtype)});
  }
  if (is_integer(dtype)) {
    const Ints number{read_number<std::int64_t>(word, dtype)};
    Tensor element = Tensor::of({}, number).cast(dtype);
    if (element.to_ints() != number) throw not_a(dtype, word);
    return element;
  }
  const auto number = read_number<double>(word, dtype);
  Tensor element = Tensor::scalar(number, dtype);
  if (std::isfinite(number) && !std::isfinite(element.to_doubles()[0])) throw not_a(dtype, word);
  return element;
}

Tensor read_list(const std::string& text, const Type& type) {
  std::vector<std::string> words = split_list(text, type.dtype());
  const Ints dims = dims_for(type, words.size());
  std::size_t size = 1;
  for (const std::int64_t dim : dims) size *= static_cast<std::size_t>(dim);
  if (type.dtype() == DataType::string) {
    words.resize(size, std::string(words[0]));
    return Tensor::of_strings(dims, std::move(words));
  }
  std::vector<std::byte> bytes;
  for (const std::string& word : words) {
    const Tensor element = read_element(word, type.dtype());
    for (std::size_t copy = 0; copy < size / words.size(); ++copy) {
      bytes.insert(bytes.end(), element.bytes().begin(), element.bytes().end());
    }
  }
  return {type.dtype(), dims, std::move(bytes)};
}

Tensor read_value(const std::string& text, Value input) {
  if (!input.type().is_tensor()) {
    throw Error(ErrorCode::unsupported, "only a tensor can be frozen").at(input);
  }
  if (is_tensor_file(text)) return load_tensor_file(text);
  try {
    return read_list(text, input.type());
  } catch (Error& error) {
    error.at(input);
    throw;
  }
}

void freeze(Value input, const Tensor& tensor) {
  if (!are_compatible(input.type(), tensor.type())) {
    throw Error(
        ErrorCode::shape_mismatch,
        fmt::format("it needs {}, and got {}", to_string(input.type()), to_string(tensor.type())))
        .at(input);
  }
  input.set_initializer(tensor);
  input.set_type(tensor.type());
  input.graph().remove_input(input);
}

void require_a_value(const FreezeInputOptions& options) {
  if (options.values.empty() && options.tensors.empty()) {
    throw Error(ErrorCode::invalid_argument,
                "give " + spell_option(OptionName("value", "values")) + " as NAME=VALUE");
  }
}

}  // namespace

Report freeze_input(Model& model, const FreezeInputOptions& options) {
  require_a_value(options);
  Graph& graph = model.graph();
  auto tensors = options.tensors;
  for (const std::string& word : options.values) {
    const auto [name, text] = split_assignment(word, graph);
    tensors.emplace_back(name, read_value(text, graph.input(name)));
  }

  const FaultCheck faults(model);
  Transaction transaction(model);
  // Before IR version 4, every weight must stay listed as an input.
  model.require_ir_version(4);
  Report report{.changes = tensors.size(), .counts = {{"inputs", tensors.size()}}};
  std::unordered_set<std::string> frozen;
  for (const auto& [name, tensor] : tensors) {
    if (!frozen.insert(name).second) {
      throw Error(ErrorCode::invalid_argument,
                  spell_option(OptionName("value", "values")) + " names " + quote(name) + " twice");
    }
    freeze(graph.input(name), tensor);
    report.notes.push_back(
        fmt::format("{} is now a constant, {}", quote(name), to_string(tensor.type())));
  }
  faults.require_no_new_fault("give a value that fits the other inputs");
  transaction.commit();
  return report;
}

void declare_freeze_input(Registry& registry) {
  registry.add_pass("freeze-input", "Turn inputs into constants", freeze_input)
      .validate(require_a_value)
      .option("value", &FreezeInputOptions::values,
              "NAME=1,1 or NAME=FILE.npy; one number fills an input of fixed shape")
      .field_name("values")
      .assignment("NAME=VALUE");
}

}  // namespace onnx_surgeon
