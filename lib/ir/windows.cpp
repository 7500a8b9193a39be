#include "onnx_surgeon/windows.h"

#include <algorithm>

#include "onnx_surgeon/error.h"

namespace onnx_surgeon {
namespace {

void require_window_list(const char* name, const Ints& values, std::size_t count,
                         std::int64_t least) {
  const auto is_sane = [&](std::int64_t n) { return n >= least && n < WindowAxis::limit; };
  if (values.size() == count && std::ranges::all_of(values, is_sane)) return;
  throw Error(ErrorCode::shape_mismatch,
              std::string(name) + " " + to_string(values) + " is invalid for this input");
}

Ints window_list(const Node& node, const char* name, std::size_t count, std::int64_t least) {
  Ints values = node.ints_attribute(name).value_or(Ints(count, least));
  require_window_list(name, values, count, least);
  return values;
}

}  // namespace

std::optional<std::int64_t> WindowAxis::positions(std::int64_t size, bool ceil_mode) const {
  if (size < 0 || size > limit * limit || travel(size) < 0) return std::nullopt;
  return (travel(size) + (ceil_mode ? stride - 1 : 0)) / stride + 1;
}

bool WindowAxis::last_starts_in_padding(std::optional<std::int64_t> size) const {
  if (!size) return pad_after + stride > extent();
  const auto count = positions(*size, true);
  return count && (*count - 1) * stride >= *size + pad_before;
}

std::vector<WindowAxis> window_axes(const Node& node, const Ints& kernel) {
  const std::size_t count = kernel.size();
  require_window_list("the kernel", kernel, count, 1);
  const Ints strides = window_list(node, "strides", count, 1);
  const Ints dilations = window_list(node, "dilations", count, 1);
  const std::string mode = node.string_attribute("auto_pad", "NOTSET");
  const bool is_automatic = mode == "VALID" || mode.starts_with("SAME");
  const Ints pads = is_automatic ? Ints(2 * count) : window_list(node, "pads", 2 * count, 0);
  std::vector<WindowAxis> axes(count);
  for (std::size_t i = 0; i < count; ++i) {
    axes[i] = {kernel[i], strides[i], dilations[i], pads[i], pads[count + i]};
  }
  return axes;
}

}  // namespace onnx_surgeon
