// Every kernel against ONNX Runtime, in old revisions too.

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>

#include "cases.h"

namespace onnx_surgeon::test {

TEST_CASE("functions of one element agree with ONNX Runtime") {
  for (const std::string op : {"Abs",
                               "Neg",
                               "Sign",
                               "Relu",
                               "Ceil",
                               "Floor",
                               "Round",
                               "Reciprocal",
                               "Sqrt",
                               "Exp",
                               "Log",
                               "Erf",
                               "Sin",
                               "Cos",
                               "Tan",
                               "Asin",
                               "Acos",
                               "Atan",
                               "Sinh",
                               "Cosh",
                               "Tanh",
                               "Asinh",
                               "Acosh",
                               "Atanh",
                               "Sigmoid",
                               "Softplus",
                               "Softsign",
                               "HardSwish",
                               "Mish",
                               "LeakyRelu",
                               "LeakyRelu<alpha=0.3>",
                               "ThresholdedRelu<alpha=0.4>",
                               "Elu<alpha=2.0>",
                               "Celu<alpha=2.0>",
                               "Selu",
                               "HardSigmoid<beta=0.1>",
                               "Shrink<bias=0.2>",
                               "Gelu",
                               R"(Gelu<approximate="tanh">)",
                               "IsNaN",
                               "IsInf",
                               "Identity",
                               "Dropout"}) {
    check_agree({{20, "float[3,100] a", "y = " + op + "(a)"}});
  }
  check_agree({
      {14, "int32[9] a", "y = Relu(a)"},
      {13, "int64[9] a", "y = Abs(a)"},
      {13, "int8[9] a", "y = Neg(a)"},
      {13, "int64[9] a", "y = Sign(a)"},
      {13, "float16[99] a", "y = Exp(a)"},
      {13, "float[4] a = {0.5, 1.5, -2.5, 3.5}", "y = Round(a)"},
      {13, "float[3] a = {inf, -inf, nan}", "y = IsInf<detect_negative=0>(a)"},
      {13, "bool[9] a", "y = Not(a)"},
      {18, "int32[9] a", "y = BitwiseNot(a)"},
      {7, "float[9] a", "y = Clip<min=-1.0, max=0.5>(a)"},
      {13, "float[9] a, float b = {0.5}", "y = Clip(a, , b)"},
      {13, "float[9] a, float b = {1.0}, float c = {0.0}", "y = Clip(a, b, c)"},
      {13, "int64[9] a, int64 b = {-2}, int64 c = {3}", "y = Clip(a, b, c)"},
      {13, "float[9] a", "y, mask = Dropout(a)"},
  });
}

TEST_CASE("functions of two elements agree with ONNX Runtime") {
  for (const std::string type : {"float", "double", "float16", "int32", "int64"}) {
    for (const std::string op : {"Add", "Sub", "Mul", "Div", "Mod<fmod=1>", "Min", "Max", "Equal",
                                 "Less", "Greater", "LessOrEqual", "GreaterOrEqual"}) {
      check_agree({{17, fmt::format("{0}[2,1,300] a, {0}[3,1] b", type), "y = " + op + "(a, b)"}});
    }
  }
  check_agree({
      {7, "float[2,3] a, float b", "y = Sub(b, a)"},
      {13, "int64[40] a, int64[40] b", "y = Mod(a, b)"},
      {14, "uint8[40] a, uint8[40] b", "y = Sub(a, b)"},
      {13, "float[9] a, int64 b = {3}", "y = Pow(a, b)"},
      {13, "int64[9] a, int64 b = {5}", "y = Pow(a, b)"},
      {9, "float[2,3,4] a, float[3,1] b", "y = PRelu(a, b)"},
      {8, "float[2,3] a, float[3] b, float c", "y = Sum(a, b, c)"},
      {8, "float[2,3] a, float[3] b, float c", "y = Mean(a, b, c)"},
      {7, "bool[4,1] a, bool[5] b", "y = And(a, b)"},
      {7, "bool[4,1] a, bool[5] b", "y = Or(a, b)"},
      {7, "bool[4,1] a, bool[5] b", "y = Xor(a, b)"},
      {18, "int32[9] a, int32[9] b", "y = BitwiseAnd(a, b)"},
      {18, "int64[9] a, int64[9] b", "y = BitwiseOr(a, b)"},
      {18, "uint8[9] a, uint8[9] b", "y = BitwiseXor(a, b)"},
      {11, "uint8[9] a, uint8 b = {6}", R"(y = BitShift<direction="LEFT">(a, b))"},
      {11, "uint32[9] a, uint32 b = {1}", R"(y = BitShift<direction="RIGHT">(a, b))"},
      {9, "bool[2,1,4] a, float[3,1] b, float[4] c", "y = Where(a, b, c)"},
      {20, R"(string[2] a = {"p", ""}, string[2,1] b = {"q", "r"})", "y = StringConcat(a, b)"},
      {19, R"(string[2] a = {"p", "q"}, string b = {"q"})", "y = Equal(a, b)"},
  });
}

TEST_CASE("casts agree with ONNX Runtime") {
  for (const std::string from : {"float", "float16", "int64", "uint8", "bool"}) {
    for (const std::string to : {"1", "3", "6", "7", "9", "10", "11", "16"}) {
      check_agree({{13, from + "[20] a", "y = Cast<to=" + to + ">(a)"}});
    }
  }
  for (const std::string to : {"17", "18", "19", "20"}) {
    const std::string inputs =
        "float[8] a = {0.0, -0.3, 0.001, 0.00001, 17.0, 230.0, -1e6, 1.0625}";
    check_agree({{21, inputs, "y = Cast<to=" + to + ">(a)"},
                 {21, "float[99] a", "y = Cast<to=" + to + ">(a)"}});
  }
  check_agree({{15, "float[9] a, int32[0] b", "y = CastLike(a, b)"},
               {13, "int64[2] a = {300, -1}", "y = Cast<to=2>(a)"}});
}

TEST_CASE("changes of shape and layout agree with ONNX Runtime") {
  check_agree({
      {13, "float[2,3,4] a", "y = Shape(a)"},
      {15, "float[2,3,4] a", "y = Shape<start=-2, end=9>(a)"},
      {13, "float[2,3,4] a", "y = Size(a)"},
      {7, "float[2,3,4] a, int64[2] b = {0,-1}", "y = Reshape(a, b)"},
      {14, "float[2,0] a, int64[2] b = {0,7}", "y = Reshape<allowzero=1>(a, b)"},
      {11, "float[2,3,4] a", "y = Flatten<axis=-1>(a)"},
      {9, "float[2,3,4] a", "y = Flatten<axis=0>(a)"},
      {11, "float[1,3,1] a", "y = Squeeze<axes=[-1]>(a)"},
      {13, "float[1,3,1] a", "y = Squeeze(a)"},
      {11, "float[2,3] a", "y = Unsqueeze<axes=[-1,0]>(a)"},
      {13, "float[2,3] a, int64[1] b = {1}", "y = Unsqueeze(a, b)"},
      {13, "float[70,45] a", "y = Transpose(a)"},
      {13, "int8[2,33,3,40] a", "y = Transpose<perm=[2,3,0,1]>(a)"},
      {13, R"(string[2,2] a = {"p", "q", "", "s"})", "y = Transpose(a)"},
      {11, "int64[2,1] a, int64[2,0] b, int64[2,3] c", "y = Concat<axis=-1>(a, b, c)"},
      {9, "float[4,5] a", "y = Slice<starts=[1,-3], ends=[99,-1]>(a)"},
      {11, "float[2,6] a", "y, z = Split<axis=1, split=[2,4]>(a)"},
      {13, "float[6,2] a", "x, y, z = Split(a)"},
      {18, "float[7] a", "x, y, z = Split<num_outputs=3>(a)"},
      {8, "float[3,1] a, int64[3] b = {2,1,4}", "y = Expand(a, b)"},
      {7, "float[2,3] a, int64[2] b = {3,2}", "y = Tile(a, b)"},
      {7, "float[2,8,2,3] a", "y = DepthToSpace<blocksize=2>(a)"},
      {11, "float[2,8,2,3] a", R"(y = DepthToSpace<blocksize=2, mode="CRD">(a))"},
      {7, "float[2,3,4,6] a", "y = SpaceToDepth<blocksize=2>(a)"},
      {14, "float[2,3,4] a, int64 k = {-1}", "y = Trilu(a, k)"},
      {14, "float[2,3,4] a, int64 k = {1}", "y = Trilu<upper=0>(a, k)"},
      {10, "float[3,2,2] a, int64[2] b = {2,3}", "y = ReverseSequence(a, b)"},
      {7, "float[2,3] a", "y = Pad<pads=[1,0,0,2], value=4.0>(a)"},
      {18, "float[2,3] a, int64[2] p = {1,2}, int64[1] x = {-1}", "y = Pad(a, p, , x)"},
  });
}

TEST_CASE("indexing and generators agree with ONNX Runtime") {
  check_agree({
      {11, "float[2,3,4] a, int32[2,2] i = {0,-1,2,1}", "y = Gather<axis=1>(a, i)"},
      {7, "int64[3] a, int64 i = {2}", "y = Gather(a, i)"},
      {11, "float[3,3] a, int64[2,2] i = {0,-1,2,1}", "y = GatherElements<axis=1>(a, i)"},
      {11, "float[3,3,2] a, int64[2,2] i = {0,-1,2,1}", "y = GatherND(a, i)"},
      {12, "float[2,3,2] a, int64[2,2,1] i = {0,-1,2,1}", "y = GatherND<batch_dims=1>(a, i)"},
      {9, "float[3,3] a, int64[1,2] i = {2,1}, float[1,2] u", "y = Scatter(a, i, u)"},
      {16, "float[3] a, int64[2] i = {1,1}, float[2] u",
       R"(y = ScatterElements<reduction="add">(a, i, u))"},
      {11, "float[3,2] a, int64[2,1] i = {2,0}, float[2,2] u", "y = ScatterND(a, i, u)"},
      {18, "int64[3,2] a, int64[2,1] i = {2,2}, int64[2,2] u",
       R"(y = ScatterND<reduction="max">(a, i, u))"},
      {11, "float[2,3] a, bool[2] c = {0,1}", "y = Compress<axis=-1>(a, c)"},
      {9, "float[2,3] a, bool[5] c", "y = Compress(a, c)"},
      {9, "bool[2,3,4] a", "y = NonZero(a)"},
      {13, "", "y = Constant<value_ints=[4,5]>()"},
      {9, "int64[2] a = {2,3}", "y = ConstantOfShape(a)"},
      {9, "int64[0] a", "y = ConstantOfShape<value=int32[1] {7}>(a)"},
      {11, "int64 a = {9}, int64 b = {-2}, int64 c = {-4}", "y = Range(a, b, c)"},
      {11, "float a = {0.5}, float b = {2.0}, float c = {0.2}", "y = Range(a, b, c)"},
      {9, "float[3,4] a", "y = EyeLike<k=-1, dtype=7>(a)"},
      {11, "int64[2,2] a = {0,-1,5,2}, int64 d = {3}, float[2] v", "y = OneHot<axis=1>(a, d, v)"},
  });
}

TEST_CASE("reductions and orderings agree with ONNX Runtime") {
  for (const std::string op :
       {"Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSumExp"}) {
    check_agree({{11, "float[2,3,4] a", "y = Reduce" + op + "<axes=[0,-1], keepdims=0>(a)"},
                 {18, "float[2,3,4] a, int64[1] x = {1}", "y = Reduce" + op + "(a, x)"},
                 {18, "float[2,3] a", "y = Reduce" + op + "(a)"}});
  }
  for (const std::string op : {"Sum", "Mean", "Max", "Min", "Prod", "L1", "SumSquare"}) {
    check_agree({{12, "int32[5,3] a", "y = Reduce" + op + "<axes=[1]>(a)"}});
  }
  check_agree({
      {11, "float[2] a = {1.5, 2.0}", "y = ReduceLogSum(a)"},
      {13, "float[2,3] a", "y = ReduceSum<noop_with_empty_axes=1>(a)"},
      {7, "float[2,3,4,5] a", "y = GlobalAveragePool(a)"},
      {7, "float[2,3,4] a", "y = GlobalMaxPool(a)"},
      {11, "float[2,3,4] a, int64 x = {1}", "y = CumSum<exclusive=1, reverse=1>(a, x)"},
      {14, "int64[2,3] a, int32 x = {-1}", "y = CumSum(a, x)"},
      {7, "float[3,40] a", "y = ArgMax<axis=1>(a)"},
      {12, "int32[40,3] a", "y = ArgMin<keepdims=0, select_last_index=1>(a)"},
      {9, "float[3,40] a", "y, i = TopK<k=9>(a)"},
      {11, "int64[40,3] a, int64[1] k = {9}", "y, i = TopK<axis=0, largest=0>(a, k)"},
      {11, "float[5,9] a", "y, i, j, n = Unique<sorted=0>(a)"},
      {11, "float[3,2] a = {2,1,1,5,2,1}", "y, i, j, n = Unique<axis=0>(a)"},
  });
}

TEST_CASE("softmax and normalisations agree with ONNX Runtime") {
  for (const std::string op : {"Softmax", "LogSoftmax", "Hardmax"}) {
    for (const int opset : {7, 11, 13}) {
      check_agree({{opset, "float[2,3,4] a", "y = " + op + "(a)"},
                   {opset, "float[2,3,4] a", "y = " + op + "<axis=0>(a)"}});
    }
  }
  const std::string image = "float[2,4,3,2] a, float[4] s, float[4] b";
  const std::string statistics = image + ", float[4] m, float[4] v = {1,2,3,0.5}";
  check_agree({
      {7, statistics, "y = BatchNormalization<spatial=1, momentum=0.5>(a, s, b, m, v)"},
      {15, statistics, "y = BatchNormalization<epsilon=0.1>(a, s, b, m, v)"},
      {7, image, "y = InstanceNormalization(a, s, b)"},
      {21, image, "y = GroupNormalization<num_groups=2>(a, s, b)"},
      {17, "float[2,3,4] a, float[3,4] s, float[3,4] b",
       "y, m, d = LayerNormalization<axis=1>(a, s, b)"},
      {7, "float[2,3,4] a", "y = LpNormalization<axis=1, p=1>(a)"},
      {7, "float[2,5,2,2] a", "y = LRN<size=3, alpha=0.5>(a)"},
  });
}

TEST_CASE("matrix products agree with ONNX Runtime") {
  check_agree({
      {9, "float[2,1,3,4] a, float[3,4,5] b", "y = MatMul(a, b)"},
      {9, "float[40,50] a, float[50,30] b", "y = MatMul(a, b)"},
      {9, "int64[4] a, int64[2,4,3] b", "y = MatMul(a, b)"},
      {9, "float[4] a, float[4] b", "y = MatMul(a, b)"},
      {7, "float[3,2] a, float[4,3] b, float[2,1] c",
       "y = Gemm<transA=1, transB=1, alpha=0.5, beta=2.0>(a, b, c)"},
      {11, "float[2,3] a, float[3,4] b", "y = Gemm(a, b)"},
      {12, "float[2,3,4] a, float[2,4,5] b", R"(y = Einsum<equation="bij, bjk -> kbi">(a, b))"},
      {12, "float[2,3,3] a", R"(y = Einsum<equation="...ii->...i">(a))"},
      {12, "int64[2,3] a, int64[3,4] b", R"(y = Einsum<equation="cb,ba">(a, b))"},
  });
}

TEST_CASE("old revisions of Resize agree with ONNX Runtime") {
  check_agree({
      {7, "float[1,2,3,3] a", "y = Upsample<scales=[1.0,1.0,2.0,3.0]>(a)"},
      {9, "float[1,2,3,4] a, float[4] s = {1,1,2,1.5}", R"(y = Upsample<mode="linear">(a, s))"},
      {10, "float[1,2,3,4] a, float[4] s = {1,1,2,1.5}", "y = Resize(a, s)"},
      {11, "float[1,2,3,4] a, float[0] r, float[0] s, int64[4] z = {1,2,6,2}",
       "y = Resize(a, r, s, z)"},
  });
}

TEST_CASE("Fourier transforms agree with ONNX Runtime") {
  check_agree({
      {17, "float[2,8,3,1] a", "y = DFT<onesided=1>(a)"},
      {17, "float[2,3,5,2] a", "y = DFT<inverse=1, axis=2>(a)"},
      {20, "float[1,6,2] a, int64 n = {4}", "y = DFT(a, n)"},
      {20, "float[1,2,6,1] a, int64 n = {8}, int64 x = {2}", "y = DFT(a, n, x)"},
  });
}

TEST_CASE("composite operators fold through their definitions") {
  check_agree({
      {13, "float[2,3,4,5] a", "y = MeanVarianceNormalization(a)"},
      {13, "float[3,4] a, int64[3] t = {0,3,1}", "y, p = SoftmaxCrossEntropyLoss(a, t)"},
      {13, "float[3,4] a, int64[3] t = {0,3,1}", "y = SoftmaxCrossEntropyLoss(a, t)"},
      {23, "float[1,2,3,4] q, float[1,2,5,4] k, float[1,2,5,4] v", "y = Attention(q, k, v)"},
      {17, "int64 n = {10}", "y = HannWindow(n)"},
      {18, "float[5,4] a, int64[2] s = {3,7}", "y = CenterCropPad(a, s)"},
      {20, "float[2,2,3] a, int64[4] s = {2,1,3,4}", "y = AffineGrid(a, s)"},
  });
}

TEST_CASE("a model's own functions fold, through attributes and further calls") {
  check_agree({{17, "float[2,3] a", "y = local.Outer<slope=0.5>(a)", R"(
    <domain: "local", opset_import: ["" : 17, "local" : 1]>
    Outer <slope> (x) => (y) { t = local.Inner<alpha: float = @slope>(x) y = Add(t, x) }
    <domain: "local", opset_import: ["" : 17]>
    Inner <alpha> (x) => (y) { y = LeakyRelu<alpha: float = @alpha>(x) })"}});
}

TEST_CASE("control flow agrees with ONNX Runtime") {
  check_agree({
      {13, "bool c = {0}", R"(y = If(c) <
         then_branch = t () => (int64[1] p) { p = Constant<value_ints=[1]>() },
         else_branch = e () => (int64[1] q) { q = Constant<value_ints=[2]>() }>)"},
      {13, "int64 n = {9}, bool c = {1}, float[2] a", R"(y, all = Loop(n, c, a) <
         body = b (int64 i, bool go, float[2] x) => (bool more, float[2] twice, int64 trip) {
           two = Constant<value_int=2>()
           more = Less(i, two)
           twice = Add(x, x)
           trip = Identity(i) }>)"},
      {16, "float[2] a, float[2,3] b", R"(y, all = Scan(a, b) <num_scan_inputs=1,
         scan_input_axes=[1], scan_input_directions=[1], scan_output_axes=[-1],
         body = s (float[2] sum, float[2] x) => (float[2] next, float[2] seen) {
           next = Add(sum, x)
           seen = Identity(next) }>)"},
  });
}

}  // namespace onnx_surgeon::test
