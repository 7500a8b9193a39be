#include "inputs.h"

#include <fmt/format.h>

#include "onnx_surgeon/descriptions.h"
#include "onnx_surgeon/operators.h"
#include "onnx_surgeon/spelling.h"

namespace onnx_surgeon::nms {
namespace {

// The input, or what a preprocessing node or a Resize makes of it before the first convolution.
Value network_picture(const Graph& graph) {
  std::vector<Value> pictures = graph.required_inputs();
  std::erase_if(pictures, [](const Value& input) { return input.type().rank() != 4; });
  if (pictures.size() != 1) return {};
  Value picture = pictures[0];
  const ValueSet from_picture = downstream_of(graph, pictures);
  for (const Node& node : graph.sorted_nodes()) {
    if (!from_picture.contains(node.output())) continue;
    if (has_trait(node, Trait::convolves | Trait::matrix_product) ||
        node.op_type().ends_with("Conv"))
      break;
    const bool is_vendors = find_custom_operator(node) && !has_trait(node, Trait::keeps_type);
    if (node.is("Resize") || is_vendors) return node.output();
    // A frame's bytes may be unpacked and cropped without being resized.
    if (pictures[0].dtype() == DataType::uint8 && picture.sole_reader() == node &&
        (relabels(node) || node.is({"Transpose", "Slice"}))) {
      picture = node.output();
    }
  }
  return picture;
}

// What `preproc` has recorded of the network behind a frame.
std::optional<Size> recorded_size(const Graph& graph) {
  for (const Value& input : picture_inputs(graph)) {
    const auto description = describe_input(input);
    if (!description) continue;
    if (description->resize) return description->resize;
    if (description->crop) return Size{description->crop->height, description->crop->width};
  }
  return std::nullopt;
}

std::int64_t checked(std::int64_t side) {
  if (side > largest_side) {
    throw Error(ErrorCode::limit_exceeded,
                fmt::format("a picture's side may be at most {}, not {}", largest_side, side));
  }
  return side > 0 ? side : -1;
}

std::size_t height_axis(const Shape& shape) {
  return image_axes(shape).value_or(ImageAxes()).height;
}

}  // namespace

Size picture_size(const Graph& graph) {
  if (const auto recorded = recorded_size(graph))
    return {checked((*recorded)[0]), checked((*recorded)[1])};
  const Inference facts(graph.model());
  const auto& shape = facts.shape(network_picture(graph));
  if (!shape || shape->size() != 4) return {-1, -1};
  const auto side = [&](std::size_t axis) { return checked((*shape)[axis].size().value_or(0)); };
  return {side(height_axis(*shape)), side(height_axis(*shape) + 1)};
}

void fix_picture_size(Graph& graph, const Size& size) {
  const Size present = picture_size(graph);
  if (present == size) return;
  const Value picture = network_picture(graph);
  if (!picture || !picture.is_input()) {
    throw Error(
        ErrorCode::invalid_argument,
        spell_option("img-size") + " needs one picture input that goes straight into the network");
  }
  Shape shape = *picture.shape();
  const std::size_t first = height_axis(shape);
  for (std::size_t i = 0; i < size.size(); ++i) {
    if (present[i] > 0 && present[i] != size[i]) {
      throw Error(
          ErrorCode::invalid_argument,
          spell_option("img-size") + fmt::format(" is {}x{}, but the model was exported for {}",
                                                 size[0], size[1], to_string(*picture.shape())))
          .at(picture)
          .hint("leave it out, or export the model again at that size");
    }
    shape[first + i] = size[i];
  }
  picture.set_type(picture.type().with_shape(shape));
}

}  // namespace onnx_surgeon::nms
