release: TensorRT 11.1
checked: >-
  Not against TensorRT itself. It follows the documentation of its ONNX parser, and what
  TensorRT-RTX, which shares most of that parser, was seen to do.
domain: com.nvidia.tensorrt
name: tensorrt

# Newer opsets are not documented, but they build if their operators are below.
opsets: {ai.onnx: [7, 99]}
# The parser opens functions, but can give their nodes the wrong attributes.
functions: false
max_rank: 8
# float64 is narrowed to float32.
types: [float32, float16, bfloat16, float64, int32, int64, bool]
io_types: &any [float32, float16, bfloat16, float64, int32, int64, bool, uint8, int8, int4, float8e4m3fn, float4e2m1, float8e8m0]
io_only_types: [uint8]

operators:
  - op: [Abs, Acos, Acosh, Add, And, ArgMax, ArgMin, Asin, Asinh, Atan, Atanh, BlackmanWindow, Ceil, Celu, Clip, Concat,
         ConstantOfShape, Conv, Cos, Cosh, DepthToSpace, Div, Einsum, Elu, Equal, Erf, Exp, Expand, Flatten,
         Floor, Gather, GatherElements, GatherND, Gelu, Gemm, GlobalAveragePool, GlobalLpPool, GlobalMaxPool, Greater,
         GreaterOrEqual, GroupNormalization, HammingWindow, HannWindow, HardSigmoid, HardSwish, Hardmax, If,
         InstanceNormalization, IsInf, IsNaN, LRN, LeakyRelu, Less, LessOrEqual, Log, LogSoftmax, Loop, LpNormalization,
         MatMul, Max, Mean, MeanVarianceNormalization, Min, Mish, Mod, Mul, Neg, NonZero, Not, Or, PRelu, Pad, Pow,
         RMSNormalization, RandomNormal, RandomNormalLike, RandomUniform, RandomUniformLike, Reciprocal, Relu, Reshape,
         ReverseSequence, RoiAlign, RotaryEmbedding, Round, Scan, Scatter, ScatterElements, Selu, Shrink, Sigmoid, Sign,
         Sin, Sinh, Slice, Softmax, Softplus, Softsign, SpaceToDepth, Split, Sqrt, Sub, Sum, Swish, Tan, Tanh,
         ThresholdedRelu, Tile, Transpose, Trilu, Where, Xor]
  - op: [Cast, CastLike, Identity]
    types: *any
    inputs: [{}, {types: *any}]
    output_types: *any
  - {op: [Shape, Size], types: *any}
  - op: Constant
    attributes: {sparse_value: {omitted: true}, value_string: {omitted: true}, value_strings: {omitted: true}}
  - op: "*::EfficientNMS_TRT"
    types: [float32, float16]

  # Settings that must be known when the engine is built.
  - op: [ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum,
         ReduceSumSquare, CumSum, OneHot]
    inputs: [{}, {stored: true}]
  - {op: [Squeeze, Unsqueeze], inputs: [{}, {stored: true}]}
  - {op: [Squeeze, Unsqueeze], inputs: [{}, {constant: true}]}
  - {op: EyeLike, inputs: [{fixed_shape: true}]}
  - {op: Range, types: [int32, int64]}
  - {op: Range, types: [float32], inputs: [{shapes_only: true}, {shapes_only: true}, {shapes_only: true}]}
  - {op: STFT, types: [float32], inputs: [{}, {stored: true}, {stored: true}, {stored: true}]}
  - {op: TopK, attributes: {k: {max: 3840}}, inputs: [{}, {max: 3840}]}

  - {op: [AveragePool, MaxPool], attributes: {dilations: {max: 1}}, outputs: 1}
  - {op: LpPool, attributes: {dilations: {max: 1}, p: [1, 2]}}
  - {op: ConvTranspose, ranks: [3, 4, 5]}
  - {op: DeformConv, ranks: [3, 4]}
  - {op: BatchNormalization, attributes: {training_mode: 0}, outputs: 1}
  - {op: LayerNormalization, outputs: 1}
  - {op: Dropout, inputs: [{}, {}, {stored: true, max: 0}]}
  - {op: [GRU, RNN], attributes: {layout: 0}}
  - {op: LSTM, attributes: {layout: 0, input_forget: 0}}
  - {op: GridSample, ranks: [4]}
  - {op: ScatterND, attributes: {reduction: none}}
  - {op: TensorScatter, ranks: [4], attributes: {axis: [-2, 2], mode: linear}}
  - {op: NonMaxSuppression, ranks: [3]}

  - op: Resize
    until: 10
    inputs: [{}, {shapes_only: true}]
  - op: Resize
    since: 11
    inputs: [{}, {}, {shapes_only: true}]
    attributes:
      antialias: 0
      keep_aspect_ratio_policy: stretch
      coordinate_transformation_mode: [half_pixel, pytorch_half_pixel, align_corners, asymmetric, tf_half_pixel_for_nn]
  - {op: Upsample, inputs: [{}, {shapes_only: true}]}

  # A mask, or causal, but not both.
  - op: Attention
    attributes: {softcap: 0, is_causal: 0}
    inputs: [{}, {}, &values {same_shape_as: 1}, {}, &none {omitted: true}, *none, *none]
    outputs: 1
  - op: Attention
    attributes: {softcap: 0}
    inputs: [{}, {}, *values, *none, *none, *none, *none]
    outputs: 1

  - op: QuantizeLinear
    inputs: [{}, {}, {types: &quantized [int8, int4, float8e4m3fn, float4e2m1], min: 0, max: 0}]
    output_types: *quantized
  - op: DequantizeLinear
    types: [int8, int4, float8e4m3fn, float4e2m1, int32]
    inputs: [{}, {}, {min: 0, max: 0}]
