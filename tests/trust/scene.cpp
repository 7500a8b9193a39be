#include "scene.h"

#include <catch2/catch_test_macros.hpp>
#include <numeric>

namespace onnx_surgeon::test {
namespace {

#ifdef SANITIZED
// AddressSanitizer reserves terabytes, so it has to keep the limit itself.
constexpr std::string_view caps =
    "ulimit -t 100; export ASAN_OPTIONS=$ASAN_OPTIONS:hard_rss_limit_mb=2048; ";
#else
constexpr std::string_view caps = "ulimit -t 20 -d 1048576; ";
#endif

}  // namespace

Model weighty_model(float first, std::size_t count) {
  Model model = parse(R"(
    g (int64[1] i) => (float[1] y, float[1] z) <float[1] w = {0}, float[1] v = {0}> {
      y = Gather(w, i)
      z = Gather(v, i)
      dead = Neg(y)
    })");
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), first);
  model.graph().value("w").set_initializer(Tensor::of(values));
  model.graph().value("v").set_initializer(Tensor::of(std::vector<float>(500, first + 1)));
  return model;
}

Scene::Scene(WeightStorage weights) {
  save(weighty_model(), dir_ / "in.onnx", {weights});
  save(weighty_model(7), dir_ / "out.onnx", {weights});
}

Scene::Files Scene::files() const {
  Files found;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(dir_.path())) {
    std::error_code ignored;
    if (!entry.is_regular_file(ignored)) continue;
    found[entry.path().lexically_relative(dir_.path())] = read_file(entry.path());
  }
  return found;
}

ProgramResult Scene::run(const std::string& arguments, const std::string& prelude) const {
  const std::string line =
      "cd \"$0\"; " + std::string(caps) + prelude + "\nexec \"$1\" " + arguments;
  return run_command({"bash", "-c", line, dir_.path(), program()});
}

void Scene::check_refused(std::string_view cause, const std::string& arguments,
                          const std::string& prelude) const {
  const Files before = files();
  const ProgramResult result = run(arguments, prelude);
  INFO(arguments << " should say '" << cause << "', and exits with " << result.status << ": "
                 << result.err);
  CHECK((result.status == 1 || result.status == 2));
  CHECK(result.err.find(cause) != std::string::npos);
  CHECK((files() == before));
}

std::string model_around(const std::string& graph) {
  return wire::number(1, 8) + wire::field(7, graph) + wire::field(8, wire::number(2, 17));
}

}  // namespace onnx_surgeon::test
