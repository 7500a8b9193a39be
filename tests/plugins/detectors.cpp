#include "detectors.h"

#include "onnx_surgeon/passes/cleanup.h"

namespace onnx_surgeon::test {

std::string seeded_constant(const std::string& name, const Ints& dims, double low, double high) {
  const auto seed = std::accumulate(name.begin(), name.end(), 0U,
                                    [](unsigned sum, unsigned char c) { return 31 * sum + c; });
  return fmt::format(" {} = Constant<value = float[{}] {{{:.3f}}}>() ", name, fmt::join(dims, ","),
                     fmt::join(random_tensor(dims, low, high, seed).to_doubles(), ","));
}

std::string grid_of_cells(bool y_first) {
  Ints cells;
  Ints strides;
  for (const int stride : {8, 16, 32}) {
    for (int cell = 0; cell < 32 * 64 / (stride * stride); ++cell) {
      const auto [y, x] = std::div(cell, 64 / stride);
      cells.insert(cells.end(), {y_first ? y : x, y_first ? x : y});
      strides.push_back(stride);
    }
  }
  return fmt::format(
      " grid = Constant<value = float[42,2] {{{}}}>()  stride = Constant<value = float[42,1] "
      "{{{}}}>() ",
      fmt::join(cells, ","), fmt::join(strides, ","));
}

std::string layer(const std::string& name, int channels, int stride) {
  return seeded_constant(name + "_w", {channels, 3, 1, 1}, -1, 1) +
         fmt::format("{0} = Conv<strides = [{1}, {1}]>(image, {0}_w) ", name, stride);
}

std::string pyramid(const std::string& name, int channels) {
  std::string nodes = fmt::format(" {}_shape = Constant<value = int64[3] {{0, 0, -1}}>() ", name);
  for (const int stride : {8, 16, 32}) {
    nodes += layer(fmt::format("{}_{}", name, stride), channels, stride) +
             fmt::format("{0}_flat{1} = Reshape({0}_{1}, {0}_shape) ", name, stride);
  }
  return nodes + fmt::format("{0} = Concat<axis = 2>({0}_flat8, {0}_flat16, {0}_flat32) ", name);
}

std::string pyramid_rows(const std::string& name, int channels) {
  return pyramid(name + "_t", channels) +
         fmt::format("{0} = Transpose<perm = [0,2,1]>({0}_t) ", name);
}

std::string distance_head(int classes, bool y_first) {
  return pyramid("logits", classes) + pyramid_rows("reach", 4) + grid_of_cells(y_first) + R"(
    by_class = Sigmoid(logits)  class_rows = Transpose<perm = [0,2,1]>(by_class)
    before, after = Split<axis = 2>(reach)  low = Sub(grid, before)  high = Add(after, grid)
    cells = Concat<axis = 2>(low, high)  corners = Mul(cells, stride) )";
}

std::string scale_division() {
  return R"( sy, sx = Split<axis = 1>(scale_factor)  four = Concat<axis = 1>(sx, sy, sx, sy)
    divisor = Unsqueeze<axes = [1]>(four)  divided = Div(corners, divisor) )";
}

std::string corners_to_centres() {
  return R"( two = Constant<value = float {2}>()  xy1, xy2 = Split<axis = 2>(corners)
    both = Add(xy1, xy2)  xy = Div(both, two)  wh = Sub(xy2, xy1)  centres = Concat<axis = 2>(xy, wh) )";
}

std::string anchor_head(int count, bool as_yolov7) {
  return pyramid_rows("raw", 5 + count) + grid_of_cells() +
         seeded_constant("anchors", {42, 2}, 8, 32) +
         fmt::format(R"( two = Constant<value = float {{2}}>()  odds = Sigmoid(raw)
    dxy, dwh, objectness, classes = Split<axis = 2, split = [2, 2, 1, {}]>(odds)
    shift = Mul(dxy, two)  xy = Add(shift, grid)  doubled = Mul(dwh, two)  square = Pow({}, two)
    wh = Mul(square, anchors)  centres = Concat<axis = 2>(xy, wh) )",
                     count, as_yolov7 ? "dwh" : "doubled");
}

Model detector(const std::string& nodes, const std::vector<std::string>& outputs,
               const Shape& image) {
  Model model = parse(fmt::format("g (float{} image, float[B,2] scale_factor) => () {{ {} }}",
                                  to_string(image), nodes),
                      11);
  for (const std::string& name : outputs) model.graph().add_output(model.graph().value(name));
  return model;
}

void describe_as(Model& model, std::vector<std::pair<std::string, std::string>> properties) {
  model.set_metadata({.properties = std::move(properties)});
}

Numbers value_of(const Model& model, const std::string& name) {
  Model cut = model.clone();
  cut.graph().set_outputs({cut.graph().value(name)});
  cleanup(cut, {.drop_unused_inputs = true});
  NamedTensors inputs{{"image", random_tensor({2, 3, 32, 64}, -1, 1)}};
  if (cut.graph().find_value("scale_factor")) {
    inputs.emplace_back("scale_factor", Tensor::of<float>({2, 2}, {0.5F, 2, 4, 0.25F}));
  }
  return run(cut, inputs)[0].second.to_doubles();
}

Fed fed_by(const Model& model, const AddNmsOptions& options) {
  Model copy = model.clone();
  const Report report = add_nms(copy, options);
  check(copy);
  const Node node = copy.graph().node("batched_nms");
  return {value_of(copy, node.input(0).name()), value_of(copy, node.input(1).name()),
          node.int_attribute("box_coding", -1) == 1, report};
}

void check_nms_refused(Model model, const std::string& words, const AddNmsOptions& options) {
  check_refused(model, [&](Model& subject) { return add_nms(subject, options); }, words);
}

}  // namespace onnx_surgeon::test
