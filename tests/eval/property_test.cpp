// Seeded random nodes: whatever folds must be what ONNX Runtime computes.

#include <fmt/ranges.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <random>

#include "cases.h"

namespace onnx_surgeon::test {
namespace {

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  int between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }
  /// "3,1,2"
  std::string list(int count, int low, int high) {
    std::vector<int> values(count);
    for (int& value : values) value = between(low, high);
    return fmt::format("{}", fmt::join(values, ","));
  }

 private:
  std::mt19937 random_;
};

Case random_slice(Dice& dice) {
  const auto bound = [&] {
    return dice.between(0, 5) == 0
               ? dice.one_of<std::string>({"9223372036854775807", "-9223372036854775808"})
               : dice.list(1, -6, 6);
  };
  return {13,
          fmt::format("float[{}] a, int64[2] s = {{{},{}}}, int64[2] e = {{{},{}}}, "
                      "int64[2] x = {{-1,0}}, int64[2] t = {{{},{}}}",
                      dice.list(3, 1, 6), bound(), bound(), bound(), bound(),
                      dice.one_of({-2, -1, 1, 3}), dice.one_of({-3, -1, 1, 2})),
          "y = Slice(a, s, e, x, t)"};
}

Case random_transpose(Dice& dice) {
  std::vector<int> order{0, 1, 2, 3};
  for (int i = 1; i < 4; ++i) std::swap(order[i], order[dice.between(0, i)]);
  return {13,
          fmt::format("int32[{},{},{},{}] a", dice.one_of({1, 2, 33}), dice.one_of({1, 3}),
                      dice.one_of({1, 2, 35}), dice.one_of({1, 2, 34})),
          fmt::format("y = Transpose<perm=[{}]>(a)", fmt::join(order, ","))};
}

Case random_broadcast(Dice& dice) {
  const auto shape = [&] {
    return fmt::format("{}{},{}", dice.one_of({"", "1,", "2,"}), dice.one_of({1, 3}),
                       dice.one_of({1, 5}));
  };
  return {14,
          fmt::format("{0}[{1}] a, {0}[{2}] b", dice.one_of({"float", "int64"}), shape(), shape()),
          fmt::format("y = {}(a, b)", dice.one_of({"Sub", "Div", "Less", "Max"}))};
}

Case random_reduction(Dice& dice) {
  return {
      dice.one_of({7, 11}), fmt::format("float[{}] a", dice.list(4, 1, 3)),
      fmt::format("y = Reduce{}<axes=[{},{}], keepdims={}>(a)", dice.one_of({"Sum", "Max", "L2"}),
                  dice.between(0, 1), dice.between(2, 3), dice.between(0, 1))};
}

Case random_pad(Dice& dice) {
  return {19,
          fmt::format("float[{}] a, int64[4] p = {{{}}}", dice.list(2, 2, 5), dice.list(4, -1, 3)),
          fmt::format(R"(y = Pad<mode="{}">(a, p))",
                      dice.one_of({"constant", "edge", "reflect", "wrap"}))};
}

std::string random_window(Dice& dice, int rank, bool dilated) {
  std::string text = fmt::format("strides=[{}]", dice.list(rank, 1, 3));
  if (dilated && dice.between(0, 1) == 0)
    text += fmt::format(", dilations=[{}]", dice.list(rank, 1, 2));
  if (dice.between(0, 2) > 0) return text + fmt::format(", pads=[{}]", dice.list(2 * rank, 0, 1));
  return text +
         fmt::format(R"(, auto_pad="{}")", dice.one_of({"VALID", "SAME_UPPER", "SAME_LOWER"}));
}

Case random_convolution(Dice& dice) {
  const int rank = dice.between(1, 3);
  const int groups = dice.between(1, 2);
  return {dice.one_of({7, 11}),
          fmt::format("float[2,{},{}] a, float[4,2,{}] w, float[4] b", 2 * groups,
                      dice.list(rank, 3, 6), dice.list(rank, 1, 3)),
          fmt::format("y = Conv<group={}, {}>(a, w, b)", groups, random_window(dice, rank, true))};
}

Case random_transposed_convolution(Dice& dice) {
  const int rank = dice.between(1, 2);
  std::string attributes = random_window(dice, rank, true);
  if (dice.between(0, 2) == 0)
    attributes += fmt::format(", output_padding=[{}]", dice.list(rank, 0, 1));
  if (dice.between(0, 2) == 0)
    attributes += fmt::format(", output_shape=[{}]", dice.list(rank, 3, 7));
  return {
      dice.one_of({7, 11}),
      fmt::format("float[2,4,{}] a, float[4,3,{}] w", dice.list(rank, 2, 4), dice.list(rank, 1, 4)),
      fmt::format("y = ConvTranspose<group={}, {}>(a, w)", dice.between(1, 2), attributes)};
}

Case random_pool(Dice& dice) {
  const int rank = dice.between(1, 3);
  const int opset = dice.one_of({11, 19, 22});
  const auto head = dice.one_of({"y = MaxPool<", "y, i = MaxPool<", "y = AveragePool<",
                                 "y = AveragePool<count_include_pad=1, ", "y = LpPool<p=3, "});
  return {opset, fmt::format("float[2,2,{}] a", dice.list(rank, 3, 7)),
          fmt::format("{}kernel_shape=[{}], {}{}>(a)", head, dice.list(rank, 2, 3),
                      random_window(dice, rank, opset > 11), dice.one_of({"", ", ceil_mode=1"}))};
}

Case random_resize(Dice& dice) {
  const bool by_size = dice.between(0, 1) == 0;
  const auto scale = [&] { return dice.one_of({0.4, 0.5, 0.75, 1.0, 1.5, 1.7, 2.0, 3.0}); };
  const std::string target = by_size ? fmt::format("int64[2] t = {{{}}}", dice.list(2, 1, 12))
                                     : fmt::format("float[2] t = {{{},{}}}", scale(), scale());
  const auto mode = dice.one_of(
      {R"("nearest")", R"("nearest", nearest_mode="floor")", R"("nearest", nearest_mode="ceil")",
       R"("nearest", nearest_mode="round_prefer_ceil")", R"("linear")", R"("linear", antialias=1)",
       R"("cubic")", R"("cubic", antialias=1)", R"("cubic", exclude_outside=1, cubic_coeff_a=-0.5)",
       R"("cubic", antialias=1, exclude_outside=1)"});
  const auto policy =
      by_size ? dice.one_of({"stretch", "stretch", "not_larger", "not_smaller"}) : "stretch";
  return {19, fmt::format("float[1,2,{}] a, {}", dice.list(2, 1, 9), target),
          fmt::format(R"(y = Resize<axes=[2,3], mode={}, keep_aspect_ratio_policy="{}", )"
                      R"(coordinate_transformation_mode="{}">(a, , {}))",
                      mode, policy,
                      dice.one_of({"half_pixel", "pytorch_half_pixel", "half_pixel_symmetric",
                                   "align_corners", "asymmetric"}),
                      by_size ? ", t" : "t")};
}

Case random_grid_sample(Dice& dice) {
  const auto position = [&] { return dice.between(-14, 14) / dice.one_of({10.0, 16.0, 4.0}); };
  return {20,
          fmt::format("float[2,2,{}] a, float[2,1,1,2] g = {{{},{},{},{}}}", dice.list(2, 1, 5),
                      position(), position(), position(), position()),
          fmt::format(R"(y = GridSample<mode="{}", padding_mode="{}", align_corners={}>(a, g))",
                      dice.one_of({"nearest", "linear", "cubic"}),
                      dice.one_of({"zeros", "border", "reflection"}), dice.between(0, 1))};
}

void check_random_nodes(unsigned rounds) {
  for (const auto generate : {random_slice, random_transpose, random_broadcast, random_reduction,
                              random_pad, random_convolution, random_transposed_convolution,
                              random_pool, random_resize, random_grid_sample}) {
    unsigned compared = 0;
    std::string last_excuse;
    for (unsigned seed = 0; seed < rounds; ++seed) {
      Dice dice(seed);
      const auto excuse = compare_with_runtime(generate(dice));
      if (excuse) last_excuse = *excuse;
      compared += excuse ? 0 : 1;
    }
    INFO(last_excuse);
    CHECK(compared > rounds / 4);
  }
}

/// Any operator, on inputs and attributes that are mostly wrong for it.
Case random_nonsense(Dice& dice) {
  const auto number = [&] {
    return dice.one_of({"0", "1", "1", "2", "3", "-1", "-2", "2147483647", "9223372036854775807",
                        "-9223372036854775808"});
  };
  Case example{dice.one_of({7, 11, 13, 19}), "", ""};
  std::string arguments;
  for (int i = dice.between(1, 4); i > 0; --i) {
    const std::string separator = i > 1 ? ", " : "";
    example.inputs +=
        dice.between(0, 2) == 0
            ? fmt::format("int64[2] x{} = {{{},{}}}", i, number(), number())
            : fmt::format("{}[{}] x{}", dice.one_of({"float", "float", "int64", "bool"}),
                          dice.list(dice.between(1, 4), 0, 3), i);
    example.inputs += separator;
    arguments += fmt::format("x{}{}", i, separator);
  }
  const std::string attribute = dice.one_of<std::string>(
      {"", "",
       fmt::format("<{}={}>",
                   dice.one_of({"axis", "k", "group", "blocksize", "batch_dims", "size", "to"}),
                   number()),
       fmt::format("<{}=[{},{}]>",
                   dice.one_of({"axes", "perm", "pads", "kernel_shape", "strides", "split"}),
                   number(), number())});
  const auto op = dice.one_of({"Add",
                               "Mod",
                               "Pow",
                               "Where",
                               "Cast",
                               "Clip",
                               "Reshape",
                               "Flatten",
                               "Squeeze",
                               "Unsqueeze",
                               "Transpose",
                               "Concat",
                               "Slice",
                               "Split",
                               "Expand",
                               "Tile",
                               "DepthToSpace",
                               "SpaceToDepth",
                               "Trilu",
                               "ReverseSequence",
                               "Gather",
                               "GatherElements",
                               "GatherND",
                               "ScatterElements",
                               "ScatterND",
                               "Compress",
                               "NonZero",
                               "ConstantOfShape",
                               "Range",
                               "EyeLike",
                               "OneHot",
                               "ReduceSum",
                               "ReduceMax",
                               "CumSum",
                               "ArgMax",
                               "TopK",
                               "Unique",
                               "Softmax",
                               "LRN",
                               "InstanceNormalization",
                               "LayerNormalization",
                               "MatMul",
                               "Gemm",
                               "Conv",
                               "ConvTranspose",
                               "MaxPool",
                               "Pad",
                               "Resize",
                               "GridSample",
                               "DFT"});
  example.node = fmt::format("y = {}{}({})", op, attribute, arguments);
  return example;
}

void check_nonsense(unsigned rounds) {
  constexpr std::size_t budget = 200;
  unsigned folded = 0;
  for (unsigned seed = 0; seed < rounds; ++seed) {
    Dice dice(seed);
    const Case example = random_nonsense(dice);
    INFO(example.inputs << ": " << example.node);
    const Evaluation evaluation = evaluate_case(example, budget);
    if (!evaluation) continue;
    ++folded;
    CHECK(evaluation.outputs.front()->byte_size() <= budget);
  }
  CHECK(folded > 0);
}

}  // namespace

TEST_CASE("random nodes fold to what ONNX Runtime computes") { check_random_nodes(60); }

TEST_CASE("malformed nodes are refused or stay within the budget") { check_nonsense(5000); }

TEST_CASE("many more random nodes", "[.long]") {
  check_random_nodes(600);
  check_nonsense(100000);
}

}  // namespace onnx_surgeon::test
