// Operators on pairs of strings.

#include "eval/text.h"

#include <functional>

#include "eval/elements.h"
#include "eval/kernels.h"
#include "eval/layout.h"

namespace onnx_surgeon::eval {
namespace {

using StringVisitor = std::function<void(const std::string&, const std::string&)>;

/// The dimensions to which the two inputs broadcast.
Ints paired_dims(Call& call) {
  require(call.input_like_first(1).dtype() == DataType::string, "it takes strings");
  return broadcast_dims(call.input(0).dims(), call.input(1).dims());
}

void for_each_pair(Call& call, const Ints& dims, const StringVisitor& visit) {
  const Tensor& a = call.input(0);
  const Tensor& b = call.input(1);
  const Ints a_strides = broadcast_strides(a.dims(), dims);
  const Ints b_strides = broadcast_strides(b.dims(), dims);
  for (Walk walk(dims, {&a_strides, &b_strides}); walk; walk.next()) {
    for (std::int64_t i = 0; i < walk.run(); ++i) {
      const std::string& left = a.strings()[walk.offset(0) + i * walk.step(0)];
      call.spend(static_cast<double>(left.size()));
      visit(left, b.strings()[walk.offset(1) + i * walk.step(1)]);
    }
  }
}

Results fold_string_concat(Call& call) {
  const Ints dims = paired_dims(call);
  std::size_t total = call.reserve(DataType::string, dims);
  std::vector<std::string> result;
  for_each_pair(call, dims, [&](const std::string& left, const std::string& right) {
    total += left.size() + right.size();
    require(total <= call.max_bytes(), "the result would exceed the size budget");
    result.push_back(left + right);
  });
  return Tensor::of_strings(dims, std::move(result));
}

}  // namespace

Tensor equal_strings(Call& call) {
  TensorBuilder result(call, DataType::boolean, paired_dims(call));
  for_each_pair(call, result.dims(), [&](const std::string& left, const std::string& right) {
    *result.take(1) = static_cast<std::byte>(left == right);
  });
  return result.finish();
}

void add_strings(Kernels& kernels) { kernels.add("StringConcat", {20}, fold_string_concat); }

}  // namespace onnx_surgeon::eval
