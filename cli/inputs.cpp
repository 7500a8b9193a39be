#include "inputs.h"

#include "files.h"
#include "onnx_surgeon/io.h"
#include "onnx_surgeon/npy.h"

namespace onnx_surgeon::cli {
namespace {

struct NamedWord {
  std::string name;
  std::string value;
};

// Both an input's name and a file's may hold an equals sign, so the model's own names decide.
NamedWord split_name(const std::string& word, const Graph& graph) {
  for (const Value& input : graph.inputs()) {
    if (word.starts_with(input.name() + "=")) {
      return {input.name(), word.substr(input.name().size() + 1)};
    }
  }
  std::error_code ignored;
  const std::size_t equals = word.find('=');
  if (equals == std::string::npos || std::filesystem::exists(word, ignored)) return {"", word};
  return {word.substr(0, equals), word.substr(equals + 1)};
}

// The input that a word without a name must be for.
std::string only_input(const Graph& graph, const std::string& word, bool image) {
  std::vector<Value> inputs = graph.required_inputs();
  if (image && inputs.size() > 1) {
    std::erase_if(inputs, [](const Value& input) { return input.type().rank() != 4; });
  }
  if (inputs.size() == 1) return inputs.front().name();
  std::string names;
  for (const Value& input : graph.required_inputs()) names += " " + quote(input.name());
  throw usage_error(quote(word) + " does not say which input it is for")
      .hint(names.empty() ? "the model needs none" : "put NAME= before it; the inputs are" + names);
}

void add_archive(const NamedWord& word, const Graph& graph, NamedTensors& into) {
  const NamedTensors arrays = load_npz(word.value);
  // numpy.savez calls an unnamed array arr_0.
  const bool unnamed = arrays.size() == 1 && arrays.front().first == "arr_0";
  if (word.name.empty() && !unnamed) {
    into.insert(into.end(), arrays.begin(), arrays.end());
    return;
  }
  const std::string name = word.name.empty() ? only_input(graph, word.value, false) : word.name;
  Words names;
  for (const auto& [key, array] : arrays) {
    if (key == name || arrays.size() == 1) {
      into.emplace_back(name, array);
      return;
    }
    names.push_back(key);
  }
  throw Error(ErrorCode::not_found, "it has no array " + quote(name))
      .at(printable(word.value))
      .hint(did_you_mean(name, names));
}

}  // namespace

Inputs read_inputs(const Words& words, const PhotoFlags& flags, const Model& model,
                   Terminal& terminal) {
  Inputs inputs;
  for (const std::string& text : words) {
    const NamedWord word = split_name(text, model.graph());
    const std::string extension = extension_of(word.value);
    if (extension == ".npz") {
      add_archive(word, model.graph(), inputs.tensors);
      continue;
    }
    const bool array = extension == ".npy" || extension == ".pb";
    const std::string name =
        word.name.empty() ? only_input(model.graph(), text, !array) : word.name;
    if (array) {
      inputs.tensors.emplace_back(
          name, extension == ".pb" ? load_tensor(word.value) : load_npy(word.value));
      continue;
    }
    FedPhoto photo = feed_photo(word.value, model.graph().input(name), flags, terminal);
    inputs.tensors.emplace_back(name, photo.tensor);
    if (!inputs.photo) inputs.photo = std::move(photo);
  }
  if (!inputs.photo && !(flags.mean.empty() && flags.deviation.empty() && flags.channels.empty())) {
    throw usage_error("--mean, --std and --channels apply to photos, and no input is one");
  }
  return inputs;
}

VerifyOptions read_verify_flags(const VerifyFlags& flags, const Model& model, Terminal& terminal) {
  VerifyOptions options = flags.options;
  options.inputs = read_inputs(flags.inputs, flags.photo, model, terminal).tensors;
  for (const std::string& text : flags.shapes) {
    const NamedWord word = split_name(text, model.graph());
    const auto sizes = static_sizes(parse_shape(word.value));
    if (!sizes) {
      throw usage_error("the shape in " + quote(text) + " is not all numbers")
          .hint("write NAME=1x3x640x640");
    }
    options.shapes.emplace_back(
        word.name.empty() ? only_input(model.graph(), text, false) : word.name, *sizes);
  }
  return options;
}

}  // namespace onnx_surgeon::cli
