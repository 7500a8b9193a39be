// Keeps the classifier's middle: cut_subgraph IN OUT
#include <onnx_surgeon/onnx_surgeon.h>
using namespace onnx_surgeon;

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  Model model = load(argv[1]);
  extract(model, {.inputs = {"features"}, .outputs = {"embedding"}});
  save(model, argv[2]);
}
