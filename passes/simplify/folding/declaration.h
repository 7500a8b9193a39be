#pragma once

#include "budget.h"
#include "onnx_surgeon/registry.h"

namespace onnx_surgeon::folding {

void declare_pass(Registry& registry);

/// The options that fold-constants and simplify share.
template <class Options>
void declare_options(PassDeclaration<Options> pass) {
  pass.keeps_meaning()
      .option("freeze-initializers", &Options::freeze_initializers,
              "Treat weights that are also inputs as constants, and take them off the interface")
      .option("max-growth", &Options::max_growth,
              "How much folding may grow the weights: 0, 500KB, 10%; auto is 5%, at least 64 KiB")
      .syntax(parse_growth)
      .option("use-runtime", &Options::use_runtime,
              "Fold in ONNX Runtime what has no native kernel")
      .option("explain", &Options::explain, "Say why each node that might have gone has stayed")
      .option("trust-dim-names", &Options::trust_dim_names,
              "Take axes of the inputs that have one name to have one size");
}

}  // namespace onnx_surgeon::folding
