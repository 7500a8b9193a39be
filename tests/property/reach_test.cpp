// A generator that no longer sets off a rule would pass every other test here.

#include <catch2/catch_test_macros.hpp>
#include <set>

#include "onnx_surgeon/passes/simplify.h"
#include "sketch.h"

namespace onnx_surgeon::test {

TEST_CASE("random models set off the simplifier's rules") {
  const std::vector<std::string> names = simplify_rules();
  std::set<std::string> idle(names.begin(), names.end());
  // Random models have no functions.
  idle.erase("inline-function");
  for (std::uint64_t seed = 0; seed < 3000 && !idle.empty(); ++seed) {
    Random random(seed);
    Model model = random_model(seed, random_motifs(random));
    for (const auto& fired : simplify(model).counts) idle.erase(fired.first);
  }
  // NOLINTNEXTLINE(readability-container-size-empty): a failure then prints the text.
  CHECK(idle == std::set<std::string>());
}

}  // namespace onnx_surgeon::test
