// Clips the classifier's logits: insert_node IN OUT
#include <onnx_surgeon/onnx_surgeon.h>
using namespace onnx_surgeon;

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  Model model = load(argv[1]);
  Value logits = model.graph().value("logits");
  Builder build = Builder::after(*logits.producer());
  Value low = build.scalar(-6, DataType::float32);
  Value high = build.scalar(6, DataType::float32);
  logits.replace_uses_with(build.op("Clip", {logits, low, high}));
  save(model, argv[2]);
}
