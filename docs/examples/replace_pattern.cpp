// Turns the classifier's MatMul and Add into one Gemm: replace_pattern IN OUT
#include <onnx_surgeon/onnx_surgeon.h>
using namespace onnx_surgeon;

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  Model model = load(argv[1]);
  replace_pattern(model, "Add(MatMul(x, w), bias)", [](const Match& match, Builder& build) {
    return build.op("Gemm", {match["x"], match["w"], match["bias"]});
  });
  save(model, argv[2]);
}
