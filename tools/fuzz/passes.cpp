// The targets for groups of passes. An input is just a model, and its hash picks the options.

#include <array>
#include <random>

#include "fuzz.h"
#include "onnx_surgeon/inference.h"
#include "onnx_surgeon/io.h"

namespace onnx_surgeon::fuzz {
namespace {

class Subject {
 public:
  /// Few mutants would be valid with the types that their seed declares.
  explicit Subject(std::string_view input)
      : model(from_bytes(std::string(input))), random_(std::hash<std::string_view>()(input)) {
    // An input that is an output too has a second declaration, which this overwrites.
    for (const Value& value : model.graph().inputs()) value.set_type(value.type());
    std::vector<Value> outputs = model.graph().outputs();
    std::erase_if(outputs, [](const Value& output) { return !output.producer(); });
    for (const Value& output : outputs) output.set_type({});
    const Inference facts(model);
    for (const Value& output : outputs) output.set_type(facts.declarable_type(output));
  }

  bool one_in(std::size_t count) { return random_() % count == 0; }
  std::string flag() { return one_in(2) ? "true" : "false"; }
  std::string pick(const std::vector<std::string>& words) {
    return words.empty() ? "*" : words[random_() % words.size()];
  }
  std::string name_among(const std::vector<Value>& values) {
    std::vector<std::string> names{"*"};
    for (const Value& value : values) {
      if (value) names.push_back(value.name());
    }
    return pick(names);
  }
  std::string any_input() { return name_among(model.graph().inputs()); }
  std::string any_output() { return name_among(model.graph().outputs()); }
  std::string any_result() {
    std::vector<Value> results;
    for (const Node& node : model.graph().nodes()) results.push_back(node.output());
    return name_among(results);
  }

  bool run(const Step& step) { return require_clean_pass(step, model); }

  Model model;

 private:
  std::mt19937_64 random_;
};

void cast_interface(Subject& subject) {
  const std::string old =
      subject.pick({"int64", "float32", "float16", "*", subject.any_input(), subject.any_output()});
  const std::string now = subject.pick(
      {"int32", "int64", "uint8", "bool", "float16", "bfloat16", "float32", "float64"});
  subject.run({"cast-io", {{"type", old + "=" + now}}});
}

void split_in_two(Subject& subject) {
  const auto file = scratch_file("second.onnx", "");
  std::filesystem::remove(file);
  const Model whole = subject.model.clone();
  const Settings settings{
      {"file", file}, {"at", subject.any_result()}, {"trust-dim-names", subject.flag()}};
  if (!subject.run({"split", settings})) {
    return require(!exists(file), "a split that fails writes nothing");
  }
  require_still_valid("the second part of split", whole, load(file));
}

}  // namespace

// A model may bring its own target, as its doc string.
void fuzz_target(std::string_view input) {
  Subject subject(input);
  const std::string own = subject.model.metadata().doc_string;
  require_clean_mending(
      own.empty() || subject.one_in(8)
          ? subject.pick({"tensorrt", "tensorrt-rtx", "onnxruntime-1.12", "openvino", "tvm"})
          : scratch_target("target.yaml", own).string(),
      subject.model);
}

void fuzz_fusions(std::string_view input) {
  Subject subject(input);
  std::array steps{Step{"fuse-attention", {{"onnxruntime-only", subject.flag()}}},
                   Step{"simplify", {{"trust-dim-names", subject.flag()}, {"explain", "true"}}}};
  if (subject.one_in(4)) std::swap(steps[0], steps[1]);
  for (const Step& step : steps) subject.run(step);
}

// Measuring is left out: it would test ONNX Runtime.
void fuzz_precision(std::string_view input) {
  Subject subject(input);
  if (subject.one_in(2)) cast_interface(subject);
  Settings settings{{"no-measure", "true"}, {"keep-io", subject.flag()}};
  if (subject.one_in(4)) settings.emplace_back("keep-node", subject.any_result());
  subject.run({subject.pick({"fp16", "bf16"}), settings});
  if (subject.one_in(4)) cast_interface(subject);
  subject.run({"fp32", {{"keep-io", subject.flag()}}});
}

void fuzz_edits(std::string_view input) {
  Subject subject(input);
  Settings layout{{"to", subject.pick({"nhwc", "nchw"})}};
  if (subject.one_in(2)) layout.emplace_back("input", subject.any_input());
  if (subject.one_in(2)) layout.emplace_back("output", subject.any_output());
  subject.run({"transpose-io", layout});

  const std::string control = subject.pick({"1, 0, 0", "1, 1, 0", "1, 2, 0", "0, 1, 0", "1, 0, 1"});
  const auto file = scratch_file("post.yaml", "postproc: {control: [" + control + "]}");
  if (subject.one_in(2)) subject.run({"postproc", {{"file", file}}});

  const std::string entry = subject.pick(
      {"names=[]", "onnx_surgeon.boxes.v1:" + subject.any_output() + R"(={"units":"pixels"})",
       "onnx_surgeon.image.v1:" + subject.any_input() +
           R"(={"layout":"planar","channels":"rgb"})"});
  Settings metadata{{"set", entry}};
  if (subject.one_in(4)) metadata.emplace_back("remove", "*");
  subject.run({"set-metadata", metadata});
  subject.run({"strip", {{"keep", subject.pick({"*", "pkg.*", "none"})}}});
  split_in_two(subject);
}

}  // namespace onnx_surgeon::fuzz
