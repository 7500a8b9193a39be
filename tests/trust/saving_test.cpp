// Each write, sync, link, rename and removal of a save goes wrong in turn.

#include <fmt/format.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <csignal>
#include <set>

#include "onnx_surgeon/passes/cleanup.h"
#include "scene.h"

namespace onnx_surgeon::test {
namespace {

struct Save {
  WeightStorage weights;
  std::string output;
  bool has_named_files;
};

/// The state of things after one fault.
struct Aftermath {
  int status = 0;
  std::string message;
  bool is_untouched = false;
  /// The output loads and is the new model.
  bool is_new = false;
  /// Every file that was there is as it was.
  bool keeps_old_files = false;
  bool has_temporary_file = false;
  bool keeps_input = false;
};

bool holds(const std::filesystem::path& path, const Model& model) {
  return std::filesystem::exists(path) && to_bytes(load(path)) == to_bytes(model);
}

std::string fault_at(const std::string& fault, int call) {
  return fmt::format("export LD_PRELOAD='{}' FAULT={} FAULT_AT={}", FAULT_SHIM, fault, call);
}

Aftermath save_with_fault(const Save& save, const std::string& fault, int call) {
  const Scene scene(save.weights);
  const Scene::Files before = scene.files();
  const ProgramResult result =
      scene.run("--pass cleanup in.onnx " + save.output,
                fault_at(fault, call) + (save.has_named_files ? " NAMED_FILES=1" : ""));
  const Scene::Files after = scene.files();
  Model cleaned = weighty_model();
  cleanup(cleaned);
  return {.status = result.status,
          .message = result.err,
          .is_untouched = after == before,
          .is_new = holds(scene / save.output, cleaned),
          .keeps_old_files = std::ranges::includes(after, before),
          .has_temporary_file = after.begin()->first.starts_with('.'),
          .keeps_input = save.output == "in.onnx" || holds(scene / "in.onnx", weighty_model())};
}

void for_each_fault(const std::string& fault, const std::function<void(const Aftermath&)>& judge) {
  using enum WeightStorage;
  std::set<std::string> reached;
  for (const Save& save : {Save{embedded, "in.onnx", false}, Save{external, "in.onnx", false},
                           Save{external, "out.onnx", true}, Save{external, "new.onnx", false}}) {
    for (int call = 0;; ++call) {
      const Aftermath after = save_with_fault(save, fault, call);
      INFO(save.output << ", call " << call << ", exit " << after.status << ": " << after.message);
      const std::size_t mark = after.message.find("fault at ");
      if (mark == std::string::npos) {
        CHECK((after.status == 0 && after.is_new));
        break;
      }
      reached.insert(after.message.substr(mark + 9, after.message.find('\n', mark) - mark - 9));
      CHECK(after.keeps_input);
      judge(after);
    }
  }
  for (const char* call : {"pwrite", "fsync", "linkat", "rename"}) {
    INFO("the shim never saw " << call);
    CHECK(reached.contains(call));
  }
}

}  // namespace

TEST_CASE("a save either succeeds or changes no file, whichever call fails") {
  for_each_fault("error", [](const Aftermath& after) {
    CHECK_FALSE(after.has_temporary_file);
    if (after.status == 0) {
      CHECK(after.is_new);
    } else {
      CHECK(after.status == 1);
      CHECK(after.message.find("disk is full") != std::string::npos);
      CHECK(after.is_untouched);
    }
  });
}

TEST_CASE("killed at any moment of a save, the old model or the new one is whole") {
  for_each_fault("kill", [](const Aftermath& after) {
    CHECK(after.status == 128 + SIGKILL);
    CHECK((after.keeps_old_files || after.is_new));
  });
}

TEST_CASE("Ctrl-C at any moment of a save leaves no temporary file") {
  // A shell starts its background jobs with Ctrl-C ignored, and children would inherit that.
  const auto earlier = std::signal(SIGINT, SIG_DFL);
  for_each_fault("interrupt", [](const Aftermath& after) {
    CHECK(after.status == 128 + SIGINT);
    CHECK((after.is_untouched || after.is_new));
    CHECK_FALSE(after.has_temporary_file);
  });
  std::signal(SIGINT, earlier);
}

TEST_CASE("--replace-data leaves the old model or the new one whole, whichever call goes wrong") {
  const std::string fault = GENERATE("error", "kill");
  const std::string output = GENERATE("in.onnx", "out.onnx");
  const std::string command =
      "--pass freeze-input --value i=1 --pass extract --output y --replace-data in.onnx ";
  std::string seen;
  for (int call = 0;; ++call) {
    const Scene scene(WeightStorage::external);
    const Model old = from_bytes(to_bytes(load(scene / output)));
    REQUIRE(scene.run(command + "wanted.onnx").status == 0);
    const Model wanted = load(scene / "wanted.onnx");
    const ProgramResult result = scene.run(command + output, fault_at(fault, call));
    INFO(output << ", call " << call << ", exit " << result.status << ": " << result.err);
    CHECK((holds(scene / output, old) || holds(scene / output, wanted)));
    seen += result.err;

    // Doing it again finishes the job.
    if (result.status != 0) CHECK(scene.run("--replace-data wanted.onnx " + output).status == 0);
    CHECK(holds(scene / output, wanted));
    CHECK(std::filesystem::exists(scene / (output + ".data")));
    CHECK_FALSE(std::filesystem::exists(scene / (output + ".1.data")));
    if (result.err.find("fault at ") == std::string::npos) break;
  }
  CHECK(seen.find("fault at remove") != std::string::npos);
}

TEST_CASE("Ctrl-C leaves no copy of a large model that was about to run") {
  const Scene scene;
  const Tensor row = Tensor::of(std::vector<std::uint8_t>(std::size_t{65} << 20U));
  Model model = parse("g () => (float[N] y) <float[1] w = {0}> { y = Neg(w) }");
  model.graph().value("w").set_initializer(row.cast(DataType::float32));
  model.graph().value("w").set_type({});
  save(model, scene / "large.onnx", {WeightStorage::external});
  std::filesystem::create_directory(scene / "tmp");

  const auto earlier = std::signal(SIGINT, SIG_DFL);
  const ProgramResult result = scene.run(
      "run large.onnx", "export TMPDIR=tmp LD_PRELOAD='" FAULT_SHIM "' FAULT=interrupt FAULT_AT=0");
  std::signal(SIGINT, earlier);
  INFO(result.err);
  CHECK(result.status == 128 + SIGINT);
  CHECK(std::filesystem::is_empty(scene / "tmp"));
}

TEST_CASE("weights that are cut short in the middle of a save do not reach the output") {
  const Scene scene(WeightStorage::external);
  const ProgramResult result = scene.run(
      "in.onnx out.onnx", "export LD_PRELOAD='" FAULT_SHIM "' FAULT=in.onnx.data FAULT_AT=0");
  CHECK(result.status == 1);
  CHECK(result.err.find("cut short while") != std::string::npos);
  CHECK(holds(scene / "out.onnx", weighty_model(7)));
}

}  // namespace onnx_surgeon::test
