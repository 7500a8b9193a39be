// The targets that take what accompanies a model: arrays, YAML files and arguments.

#include "fuzz.h"
#include "onnx_surgeon/io.h"
#include "onnx_surgeon/npy.h"
#include "onnx_surgeon/passes/preproc.h"
#include "onnx_surgeon/passes/set_shapes.h"
#include "onnx_surgeon/pipeline.h"

namespace onnx_surgeon::fuzz {
namespace {

Model small_network() {
  static const Model model = from_text(R"(
    <ir_version: 8, opset_import: ["" : 13]>
    g (float[N,3,H,W] image) => (float[N,?] y) <float[1,3,1,1] w = {1, 2, 3}> {
      mixed = Conv<strides = [2,2]>(image, w)
      active = Relu(mixed)
      y = Flatten(active)
    })");
  return model.clone();
}

}  // namespace

void fuzz_arrays(std::string_view input) {
  const auto path = scratch_file("array", input);
  if (input.starts_with("PK")) {
    load_npz(path);
    return;
  }
  const Tensor array = load_npy(path);
  const auto copy = path.parent_path() / "copy.npy";
  save_npy(array, copy);
  require(accepts([&] { require(load_npy(copy) == array, "a saved array reads back the same"); }),
          "a saved array loads");
  std::filesystem::remove(copy);
}

// The first byte picks the reader.
void fuzz_yaml(std::string_view input) {
  if (input.empty()) return;
  const auto path = scratch_file("settings.yaml", input.substr(1));
  Model model = small_network();
  if (input[0] == 'p') preproc(model, {.file = path});
  if (input[0] == 'r') load_recipe(path);
}

// The argument of --shape, then that of --batch on a second line.
void fuzz_shapes(std::string_view input) {
  const std::size_t end = input.find('\n');
  SetShapesOptions options;
  if (end != 0) options.shapes.emplace_back(input.substr(0, end));
  if (end != std::string_view::npos) options.batch = input.substr(end + 1);
  accepts([&] { to_string(parse_shape(input)); });
  Model model = small_network();
  set_shapes(model, options);
}

}  // namespace onnx_surgeon::fuzz
