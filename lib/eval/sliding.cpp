#include "eval/sliding.h"

#include <algorithm>

#include "eval/layout.h"

namespace onnx_surgeon::eval {
namespace {

Ints checked_geometry(Ints values, std::size_t count, std::int64_t lowest) {
  require(values.size() == count, "a window's attribute has the wrong length");
  for (const std::int64_t value : values) {
    require(value >= lowest && value < WindowAxis::limit, "a window's geometry is out of range");
  }
  return values;
}

Ints geometry_attribute(Call& call, const char* name, std::size_t count, std::int64_t lowest) {
  return checked_geometry(call.ints(name).value_or(Ints(count, lowest)), count, lowest);
}

enum class AutoPad { none, valid, same_upper, same_lower };

AutoPad auto_pad_of(Call& call) {
  const std::string_view mode = call.text("auto_pad", "NOTSET");
  if (mode == "NOTSET") return AutoPad::none;
  const Ints pads = call.ints("pads").value_or(Ints());
  require(pads == Ints(pads.size(), 0), "it has both auto_pad and pads");
  if (mode == "VALID") return AutoPad::valid;
  require(mode == "SAME_UPPER" || mode == "SAME_LOWER", "auto_pad is unknown");
  return mode == "SAME_UPPER" ? AutoPad::same_upper : AutoPad::same_lower;
}

bool pads_to_same(AutoPad mode) {
  return mode == AutoPad::same_upper || mode == AutoPad::same_lower;
}

/// The attributes, with the input's spatial dimensions as both the image and the positions.
Sliding read_sliding(Call& call, const Ints& kernel) {
  const Ints& dims = call.input(0).dims();
  const std::size_t rank = dims.size() - 2;
  const Ints spatial = checked_geometry(part(dims, 2, dims.size()), rank, 1);
  require(kernel.size() == rank, "the kernel does not fit the image");
  for (const char* name : {"strides", "dilations", "pads"}) call.attribute(name);
  return {.image = spatial,
          .positions = spatial,
          .kernel = kernel,
          .axes = window_axes(call.node(), kernel)};
}

void share_padding(WindowAxis& window, std::int64_t total, AutoPad mode) {
  require(total >= 0, "runtimes differ where automatic padding would be negative");
  window.pad_before = mode == AutoPad::same_upper ? total / 2 : total - total / 2;
  window.pad_after = total - window.pad_before;
}

}  // namespace

Sliding Sliding::over(Call& call, const Ints& kernel, bool ceil_mode) {
  Sliding sliding = read_sliding(call, kernel);
  const AutoPad mode = auto_pad_of(call);
  for (std::size_t i = 0; i < kernel.size(); ++i) {
    WindowAxis& window = sliding.axes[i];
    const std::int64_t size = sliding.image[i];
    if (pads_to_same(mode)) {
      require(window.dilation == 1, "runtimes differ on auto_pad with dilations");
      share_padding(window, (size - 1) / window.stride * window.stride - window.travel(size), mode);
    }
    const auto count = window.positions(size, ceil_mode);
    if (!count) refuse("the window is larger than the image");
    require(mode == AutoPad::none || count == window.positions(size, false),
            "runtimes differ on auto_pad with ceil_mode");
    const bool drops_last = ceil_mode && window.last_starts_in_padding(size);
    require(!drops_last || call.opset() >= 22,
            "runtimes differ on a last window that starts in the padding");
    sliding.positions[i] = *count - (drops_last ? 1 : 0);
  }
  return sliding;
}

Sliding Sliding::transposed(Call& call, const Ints& kernel) {
  Sliding sliding = read_sliding(call, kernel);
  const AutoPad mode = auto_pad_of(call);
  const Ints extra = geometry_attribute(call, "output_padding", kernel.size(), 0);
  const bool has_shape = call.attribute("output_shape") != nullptr;
  const Ints shape = geometry_attribute(call, "output_shape", kernel.size(), 1);
  for (std::size_t i = 0; i < kernel.size(); ++i) {
    WindowAxis& window = sliding.axes[i];
    const std::int64_t stride = window.stride;
    require(extra[i] < stride, "runtimes differ on output_padding as large as the stride");
    const std::int64_t full = (sliding.positions[i] - 1) * stride + extra[i] + window.extent();
    if (!has_shape && !pads_to_same(mode)) {
      sliding.image[i] = full - window.pad_before - window.pad_after;
      require(sliding.image[i] > 0, "the padding leaves nothing");
      continue;
    }
    sliding.image[i] = has_shape ? shape[i] : sliding.positions[i] * stride;
    const std::int64_t total = full - sliding.image[i];
    require(call.opset() >= 11 || total % 2 == 0, "odd padding was split the other way then");
    require(has_shape || extra[i] == 0, "runtimes differ on auto_pad with output_padding");
    // One pixel more than the windows reach is added at the end.
    share_padding(window, has_shape && total == -1 && extra[i] + 1 < stride ? 0 : total, mode);
  }
  return sliding;
}

void Sliding::for_each_tap(Call& call,
                           const std::function<void(std::int64_t, const Ints&)>& visit) const {
  const std::size_t rank = kernel.size();
  Ints covered(element_count(positions));
  call.spend(static_cast<double>(element_count(kernel)) *
             static_cast<double>(covered.size() * 4 * rank));
  Ints tap(rank);
  Ints position(rank);
  std::int64_t tap_number = 0;
  do {
    for (std::int64_t& pixel : covered) {
      std::int64_t outside = 0;
      pixel = 0;
      for (std::size_t i = 0; i < rank; ++i) {
        const WindowAxis& axis = axes[i];
        const std::int64_t at =
            position[i] * axis.stride + tap[i] * axis.dilation - axis.pad_before;
        if (at >= 0 && at < image[i]) {
          pixel = pixel * image[i] + at;
        } else {
          outside = std::min(outside, at >= image[i] + axis.pad_after ? beyond : padding);
        }
      }
      if (outside != 0) pixel = outside;
      advance(position, positions);
    }
    visit(tap_number++, covered);
  } while (advance(tap, kernel));
}

}  // namespace onnx_surgeon::eval
