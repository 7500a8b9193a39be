release: Apache TVM 0.27, the ONNX importer of Relax
checked: Compared with what apache-tvm 0.27.0 imports, on ONNX's operator tests and on real models.
  Compiling is not described, and nor are all the ways in which the importer loses track of a
  computed shape. Fix the sizes and simplify first.

sorted_nodes: true
types: [float64, float32, float16, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2,
        float8e5m2fnuz, float8e8m0, float4e2m1, int64, int32, int16, int8, int4, int2, uint64,
        uint32, uint16, uint8, uint4, uint2, bool, sequence, optional]

operators:
  - op: [Abs, Acos, Acosh, And, ArgMax, ArgMin, Asin, Asinh, Atan, Atanh, BatchNormalization,
         BitShift, BitwiseAnd, BitwiseNot, BitwiseOr, BitwiseXor, Cast, CastLike, Ceil, Clip,
         Compress, Concat, ConcatFromSequence, ConstantOfShape, Cos, Cosh, DepthToSpace, Dropout,
         DynamicQuantizeLinear, Einsum, Elu, Equal, Erf, Exp, Expand, Flatten, Floor, GatherElements,
         GatherND, Gelu, Gemm, GlobalAveragePool, GlobalLpPool, GlobalMaxPool, Greater,
         GreaterOrEqual, GridSample, GroupNormalization, HardSigmoid, HardSwish, Hardmax, Identity,
         If, InstanceNormalization, IsInf, IsNaN, LRN, LayerNormalization, LeakyRelu, Less,
         LessOrEqual, Log, LogSoftmax, MatMul, MatMulInteger, Max, MaxRoiPool, Mean,
         MeanVarianceNormalization, Min, Mish, Mod, Neg, NonMaxSuppression, NonZero, Not, Optional,
         OptionalGetElement, OptionalHasElement, Or, PRelu, RMSNormalization, Range, Reciprocal,
         Relu, RoiAlign, Round, Scatter, ScatterElements, ScatterND, Selu, SequenceConstruct,
         SequenceEmpty, SequenceLength, Shape, Shrink, Sigmoid, Sign, Sin, Sinh, Size, Softmax,
         Softplus, Softsign, SpaceToDepth, Sqrt, Squeeze, Sum, Tan, Tanh, ThresholdedRelu, Tile,
         Transpose, Trilu, Unique, Unsqueeze, Where, Xor]

  - op: [Add, Div, Gather, Mul, Sub]
    size_lists: false
    note: TVM follows a shape through Slice and Concat, and computes with single sizes
  - op: Split
    size_lists: false
    inputs: [{}, {stored: true}]
  - op: [AffineGrid, Reshape]
    inputs: [{}, {shapes_only: true}]

  - op: [CumSum, ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean,
         ReduceMin, ReduceProd, ReduceSum, ReduceSumSquare, SequenceAt, SequenceErase,
         SplitToSequence, TopK]
    inputs: [{}, {stored: true}]
  - op: [OneHot, Pad]
    inputs: [{}, {stored: true}, {stored: true}, {stored: true}]
  - op: [MaxUnpool, SequenceInsert]
    inputs: [{}, {}, {stored: true}]

  - op: Constant
    attributes: {value_float: &unset {omitted: true}, value_floats: *unset, value_int: *unset,
                 value_ints: *unset, sparse_value: *unset}
  - op: [AveragePool, Conv, ConvTranspose, LpPool, MaxPool]
    ranks: [3, 4, 5]
    outputs: 1
  - op: EyeLike
    attributes: {dtype: *unset}
  - {op: Pow, types: [float64], type_variables: {T1: [float64]}}
  - {op: Pow, types: [float32], type_variables: {T1: [float32]}}
  - {op: Pow, types: [float16], type_variables: {T1: [float16]}}
  - {op: Pow, types: [int64], type_variables: {T1: [int64]}}
  - {op: Pow, types: [int32], type_variables: {T1: [int32]}}
  - op: QuantizeLinear
    attributes: {block_size: 0}
    output_types: &quantized [int32, int16, int8, uint16, uint8]
  - op: DequantizeLinear
    attributes: {block_size: 0}
    types: *quantized

  # The importer reads older forms of these as if they were the later ones.
  - op: Slice
    since: 10
  - op: Resize
    since: 11
    ranks: [3, 4, 5]
    inputs: [{}, {}, {stored: true}, {omitted: true}]
    # It would ignore these.
    attributes: &resize {antialias: 0, keep_aspect_ratio_policy: stretch, axes: *unset}
  - op: Resize
    since: 11
    ranks: [3, 4, 5]
    inputs: [{}, {}, {omitted: true}, {shapes_only: true}]
    attributes: *resize

  - op: [com.microsoft::BiasGelu, com.microsoft::FastGelu, com.microsoft::Gelu,
         com.microsoft::MatMulInteger16, "::LayerNormalization"]
