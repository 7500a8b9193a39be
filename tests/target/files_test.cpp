#include <algorithm>

#include "helpers.h"

namespace onnx_surgeon::test {
namespace {

TEST_CASE("every built-in target loads, and says what it describes and how it was checked") {
  const Names names = builtin_targets();
  for (const char* promised : {"tensorrt", "tensorrt-rtx", "bnns", "onnx"})
    CHECK(std::ranges::count(names, promised) == 1);
  for (const std::string& name : names) {
    const Target target = load_target(name);
    CHECK(target.name == name);
    CHECK(!target.release.empty());
    CHECK(!target.checked.empty());
  }
  CHECK(load_target("TensorRT").name == "tensorrt");
}

TEST_CASE("an unknown target is answered with those that there are") {
  const Error error = error_of([] { load_target("tensorrt-12"); });
  CHECK(error.code() == ErrorCode::not_found);
  check_mentions(error.hint(), "tensorrt-rtx");
}

TEST_CASE("a file replaces its base's rules for the operators that it names") {
  const TempDir folder;
  write_file(folder / "chips/base.yaml",
             "release: old\nmax_rank: 2\noperators: [{op: [Relu, Neg], types: [int32]}, Abs]");
  write_file(folder / "chips/next.yaml",
             "extends: base.yaml\noperators: [Relu]\nwithout: [Abs: ask for the next chip]");
  const Target target = load_target(folder / "chips/next.yaml");
  CHECK(target.name == "next");
  CHECK(target.release.empty());
  CHECK(target.max_rank == 2U);
  const TargetCheck check = check_target(
      parse("g (float[2] x) => (float[2] y) { a = Relu(x) b = Neg(a) y = Abs(b) }"), target);
  REQUIRE(check.objections.size() == 2);
  CHECK(check.objections[0].cause == "Neg: input 0 is float32");
  CHECK(check.objections[1].note == "ask for the next chip");
}

TEST_CASE("a target has limits on its lists and on its chain of bases") {
  const auto repeated = [](const std::string& item, int count) {
    std::string list = "[";
    for (int i = 0; i < count; ++i) list += item + ", ";
    return list + "]";
  };
  CHECK(target_of("operators: " + repeated("Relu", 4096)).operators.size() == 4096);
  CHECK(target_of("operators: [op: " + repeated("Relu", 4096) + "]").operators[0].op_types.size() ==
        1);
  for (const std::string& yaml :
       {"operators: " + repeated("Relu", 4097), "operators: [op: " + repeated("Relu", 4097) + "]",
        "operators: [{op: Conv, attributes: " + repeated("group: 1", 4097) + "}]",
        "patterns: {long: " + repeated("op: Relu", 4097) + "}"}) {
    check_mentions(error_of([&] { target_of(yaml); }).what(), "at most 4096");
  }

  const TempDir folder;
  const auto file = [&](int level) { return folder / (std::to_string(level) + ".yaml"); };
  write_file(file(0), "operators: [Relu]");
  for (int level = 1; level <= 65; ++level)
    write_file(file(level), "extends: " + file(level - 1).string());
  CHECK(load_target(file(64)).operators.size() == 1);
  check_mentions(error_of([&] { load_target(file(65)); }).what(), "more than 64 deep");
}

TEST_CASE("a mistake in a target's new keys is named") {
  const auto refuses = [](const std::string& yaml, std::string_view words) {
    const Error error = error_of([&] { target_of(yaml); });
    CHECK(error.code() == ErrorCode::invalid_file);
    check_mentions(error.what(), words);
  };
  refuses("extends: npu.yaml", "extends itself");
  refuses("extends: tensorrrt", "tensorrt-rtx");
  refuses("extends: onnx\nopsets: {ai.onnx: 13}", "the oldest and the newest");
  refuses("extends: onnx\nopsets: {ai.onnx: [13, 9]}", "13 or more");
  refuses("extends: onnx\nwithout: [Sofmax]", "'Softmax'");
  refuses("operators: [Relu]\nwithout: [relu]", "also among the operators");
  refuses("operators: [{op: Cast, type_variables: {T3: [bool]}}]", "no such type variable");
  refuses("operators: [{op: 'a::B', type_variables: {T: [bool]}}]", "only ONNX's own");
  refuses("operators: [{op: TopK, inputs: [{}, {min: 2, max: 1}]}]", "less than min");
  refuses("operators: [Relu]\npatterns: {\xCA\xC7: [{op: Relu}, {op: Neg}]}", "must be UTF-8");
}

}  // namespace
}  // namespace onnx_surgeon::test
