// A generator that no longer sets off a rule would pass every other test here.

#include <catch2/catch_test_macros.hpp>
#include <set>
#include <sstream>

#include "onnx_surgeon/passes/simplify.h"
#include "sketch.h"

namespace onnx_surgeon::test {

TEST_CASE("random models set off the simplifier's rules") {
  std::istringstream names(R"(
    complete-layer-norm fix-expand-target fix-reshape-target fold-scale-backward fold-scale-forward
    fuse-batch-norm fuse-bias fuse-gelu fuse-gemm fuse-hard-sigmoid fuse-hard-swish fuse-layer-norm
    fuse-pad fuse-relu-clip fuse-transpose inline-if merge-casts merge-concats merge-constants
    merge-equal-weights merge-reshapes merge-size-slices merge-slices merge-transposes
    merge-transposes-around merge-twins omit-zero-state rejoin-split remove-decided-where
    remove-dropout remove-identity remove-lone-operand remove-neutral-arithmetic remove-neutral-cast
    remove-neutral-pad remove-neutral-reshape remove-neutral-slice remove-neutral-transpose
    remove-repeat reshape-index reuse-sizes slice-to-index slices-to-split store-constant)");
  std::set<std::string> idle;
  for (std::string name; names >> name;) idle.insert(name);
  for (std::uint64_t seed = 0; seed < 3000 && !idle.empty(); ++seed) {
    Random random(seed);
    Model model = random_model(seed, random_motifs(random));
    for (const std::string& note : simplify(model).notes)
      idle.erase(note.substr(0, note.find(':')));
  }
  // NOLINTNEXTLINE(readability-container-size-empty): a failure then prints the text.
  CHECK(idle == std::set<std::string>());
}

}  // namespace onnx_surgeon::test
