#include "eval/call.h"

#include <algorithm>

#include "eval/layout.h"
#include "eval/numbers.h"
#include "onnx_surgeon/graph.h"
#include "onnx_surgeon/signature.h"

namespace onnx_surgeon::eval {
namespace {

constexpr std::size_t tracked_attributes = 64;

template <class T>
std::optional<T> content_of(const Attribute* attribute) {
  return attribute ? std::optional(attribute->as<T>()) : std::nullopt;
}

}  // namespace

void refuse(std::string_view reason) { throw Refusal(std::string(reason)); }

std::size_t footprint(const Tensor& tensor) {
  if (tensor.dtype() != DataType::string) return tensor.byte_size();
  std::size_t total = tensor.size();
  for (const std::string& text : tensor.strings()) total += text.size();
  return total;
}

Call::Call(const Node& node, int opset, const Operands& inputs, std::size_t max_bytes,
           Effort& effort)
    : node_(node), opset_(opset), inputs_(inputs), max_bytes_(max_bytes), effort_(effort) {
  for (const auto& input : inputs) {
    if (input) element_count(input->dims());
  }
}

const Tensor& Call::input(std::size_t index) {
  require(has(index), "a required input is missing");
  inputs_read_ = std::max(inputs_read_, index + 1);
  return *inputs_[index];
}

const Tensor& Call::input_like_first(std::size_t index) {
  require(input(index).dtype() == input(0).dtype(), "the inputs' element types differ");
  return input(index);
}

const Operands& Call::all_inputs() {
  inputs_read_ = inputs_.size();
  return inputs_;
}

Ints Call::list(std::size_t index) {
  const Tensor& tensor = input(index);
  require(tensor.rank() <= 1 && is_whole(tensor.dtype()), "an input is not a list of integers");
  return wholes(tensor);
}

std::optional<Ints> Call::moved_list(std::string_view name) {
  const auto index = input_for_list(node_.op_type(), name, opset_);
  if (!index) return ints(name);
  return has(*index) ? std::optional(list(*index)) : std::nullopt;
}

std::int64_t Call::single_int(std::size_t index) {
  require(input(index).size() == 1, "an input that must be one number is not");
  return wholes(input(index)).front();
}

double Call::single_real(std::size_t index) {
  require(input(index).size() == 1, "an input that must be one number is not");
  return as_doubles(input(index)).front();
}

std::size_t Call::output_count() const { return node_.output_count(); }

bool Call::wants(std::size_t output) const { return static_cast<bool>(node_.output(output)); }

const Attribute* Call::attribute(std::string_view name) {
  const Attributes& all = node_.attributes();
  for (std::size_t i = 0; i < std::min(all.size(), tracked_attributes); ++i) {
    if (all[i].name() != name) continue;
    attributes_read_ |= std::uint64_t{1} << i;
    return &all[i];
  }
  return nullptr;
}

std::int64_t Call::integer(std::string_view name) {
  const Attribute* found = attribute(name);
  if (!found) refuse("attribute " + quote(name) + " is missing");
  return found->as<std::int64_t>();
}

std::int64_t Call::integer(std::string_view name, std::int64_t fallback) {
  return content_of<std::int64_t>(attribute(name)).value_or(fallback);
}

bool Call::flag(std::string_view name, bool fallback) {
  const std::int64_t value = integer(name, fallback ? 1 : 0);
  if (value != 0 && value != 1) refuse("attribute " + quote(name) + " is neither 0 nor 1");
  return value == 1;
}

double Call::real(std::string_view name, float fallback) {
  return content_of<float>(attribute(name)).value_or(fallback);
}

std::string_view Call::text(std::string_view name, std::string_view fallback) {
  const Attribute* found = attribute(name);
  return found ? std::string_view(found->as<std::string>()) : fallback;
}

std::optional<Ints> Call::ints(std::string_view name) { return content_of<Ints>(attribute(name)); }

std::optional<std::vector<float>> Call::floats(std::string_view name) {
  return content_of<std::vector<float>>(attribute(name));
}

std::optional<Tensor> Call::tensor(std::string_view name) {
  return content_of<Tensor>(attribute(name));
}

DataType Call::dtype(std::string_view name, DataType fallback) {
  const std::int64_t number = integer(name, static_cast<std::int64_t>(fallback));
  require(number > 0 && number <= static_cast<std::int64_t>(DataType::float6e3m2),
          "the result's element type is missing or unknown");
  return static_cast<DataType>(number);
}

std::size_t Call::reserve(DataType dtype, const Ints& dims) {
  const std::size_t count = element_count(dims);
  const std::size_t bits = dtype == DataType::string ? 8 : bit_width(dtype);
  require(bits != 0, "the element type is unknown");
  require((count * bits + 7) / 8 <= max_bytes_, "the result would exceed the size budget");
  spend(static_cast<double>(count));
  return count;
}

void Call::spend(double work) {
  effort_.work_left -= work;
  require(effort_.work_left >= 0, "it would take too long to compute");
}

void Call::require_all_read() const {
  for (std::size_t i = inputs_read_; i < inputs_.size(); ++i) {
    require(!inputs_[i], "it has more inputs than its operator takes in this opset");
  }
  const Attributes& all = node_.attributes();
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (i >= tracked_attributes || (attributes_read_ >> i & 1U) == 0) {
      refuse("attribute " + quote(all[i].name()) + " is not supported in this opset");
    }
  }
}

}  // namespace onnx_surgeon::eval
