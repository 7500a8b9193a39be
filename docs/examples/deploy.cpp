// The main job: deploy DETECTOR PREPROC.yaml OUT
#include <onnx_surgeon/onnx_surgeon.h>
using namespace onnx_surgeon;

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  Model model = load(argv[1]);
  add_nms(model, {.topk = 20});
  preproc(model, {.file = argv[2]});
  simplify(model);
  save(model, argv[3]);
}
