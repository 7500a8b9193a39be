// A plugin as another release's headers would have built it.

#include <onnx_surgeon/registry.h>

#include <cstdlib>

#undef ONNX_SURGEON_VERSION
#define ONNX_SURGEON_VERSION "0.0.1"

ONNX_SURGEON_PLUGIN(/*registry*/) { std::abort(); }
