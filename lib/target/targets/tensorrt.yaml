name: tensorrt
domain: com.nvidia.tensorrt
release: TensorRT 11.1
checked: >-
  Not against TensorRT itself. It follows the documentation of its ONNX parser, and what
  TensorRT-RTX, which shares most of that parser, was seen to refuse.

# Opsets after 24 are not documented, but they build if their operators are below.
opsets: {ai.onnx: [7, 99]}
# The parser opens functions, but fails on some that PyTorch exports.
functions: false
max_rank: 8
sizes_from_floats: false
# float64 is narrowed to float32.
types: [float32, float16, bfloat16, float64, int32, int64, bool]
io_types: &any [float32, float16, bfloat16, float64, int32, int64, bool, uint8, int8, int4, float8e4m3fn, float4e2m1]
io_only_types: [uint8]

operators:
  - op: [Abs, Acos, Acosh, Add, And, Asin, Asinh, Atan, Atanh, BlackmanWindow, Ceil, Celu, Concat, ConstantOfShape, Cos,
         Cosh, Div, Elu, Equal, Erf, Exp, Expand, Flatten, Floor, Gather, GatherElements, GatherND, Gelu,
         GlobalAveragePool, GlobalLpPool, GlobalMaxPool, Greater, GreaterOrEqual, GroupNormalization, HammingWindow,
         HannWindow, HardSigmoid, HardSwish, If, InstanceNormalization, IsInf, IsNaN, LeakyRelu, Less, LessOrEqual, Log,
         Loop, LpNormalization, Max, Mean, MeanVarianceNormalization, Min, Mish, Mul, Neg, NonZero, Not, Or, Pad, Pow,
         RMSNormalization, RandomNormal, RandomNormalLike, RandomUniform, RandomUniformLike, Reciprocal, Reshape,
         ReverseSequence, RoiAlign, RotaryEmbedding, Round, Scan, Scatter, ScatterElements, Selu, Shrink, Sigmoid, Sign,
         Sin, Sinh, Slice, Softplus, Softsign, Split, Sqrt, Sub, Sum, Swish, Tan, Tanh, ThresholdedRelu, Tile, Transpose,
         Trilu, Where, Xor]
  - op: Constant
    attributes: {sparse_value: &unset {omitted: true}, value_string: *unset, value_strings: *unset}
  - {op: "*::EfficientNMS_TRT", types: [float32, float16]}

  # Types and ranks.
  - {op: [Cast, CastLike, Identity, Shape, Size], types: *any, output_types: *any}
  - {op: [Einsum, Gemm, PRelu, Relu], types: &floats [float32, float16, bfloat16, float64]}
  - {op: [Clip, Mod, DepthToSpace, SpaceToDepth], types: &numbers [float32, float16, bfloat16, float64, int32, int64]}
  - {op: [ArgMax, ArgMin, Softmax, LogSoftmax, Hardmax], ranks: &not_a_vector [2, 3, 4, 5, 6, 7, 8]}
  - {op: MatMul, types: *floats, ranks: *not_a_vector}
  - {op: MatMul, types: *floats, inputs: [{}, {ranks: [1, 2]}]}
  - {op: [Conv, ConvTranspose], ranks: &windowed [3, 4, 5]}
  - {op: DeformConv, ranks: [3, 4]}
  - {op: LRN, ranks: [4, 5, 6]}
  - {op: GridSample, types: *floats, ranks: [4]}
  - {op: NonMaxSuppression, ranks: [3]}

  # Settings that must be known when the engine is built.
  - op: [ReduceL1, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum, ReduceSumSquare]
    types: *numbers
    inputs: &stored_second [{}, {stored: true}]
  - {op: [ReduceL2, ReduceLogSum, ReduceLogSumExp], types: *floats, inputs: *stored_second}
  - {op: [CumSum, OneHot, Squeeze, Unsqueeze], inputs: *stored_second}
  - {op: [CumSum, OneHot, Squeeze, Unsqueeze], inputs: [{}, {constant: true}]}
  - {op: EyeLike, inputs: [{fixed_shape: true}]}
  - {op: STFT, types: [float32], inputs: [{}, {stored: true}, {stored: true}, {stored: true}]}
  - {op: Dropout, inputs: [{}, {}, {stored: true, max: 0}]}

  - {op: Range, types: [float32, int32, int64]}
  - {op: TopK, attributes: {k: {max: 3840}}, inputs: [{}, {max: 3840}]}
  - {op: [AveragePool, MaxPool], ranks: *windowed, attributes: {dilations: {max: 1}}, outputs: 1}
  - {op: LpPool, ranks: *windowed, attributes: {dilations: {max: 1}, p: [1, 2]}}
  - {op: BatchNormalization, attributes: {training_mode: 0}, outputs: 1}
  - {op: LayerNormalization, outputs: 1}
  - {op: [GRU, RNN], attributes: {layout: 0}}
  - {op: LSTM, attributes: {layout: 0, input_forget: 0}}
  - {op: ScatterND, attributes: {reduction: none}}
  - {op: TensorScatter, types: *floats, ranks: [4], attributes: {axis: [-2, 2], mode: linear}}

  - {op: Upsample, types: *floats}
  - op: Resize
    types: *floats
    attributes:
      antialias: 0
      keep_aspect_ratio_policy: stretch
      coordinate_transformation_mode: [half_pixel, pytorch_half_pixel, align_corners, asymmetric, tf_half_pixel_for_nn]

  # A mask, or causal, but not both.
  - op: Attention
    attributes: {softcap: 0, is_causal: 0}
    inputs: [{}, {}, &values {same_shape_as: 1}, {}, *unset, *unset, *unset]
    outputs: 1
  - op: Attention
    attributes: {softcap: 0}
    inputs: [{}, {}, *values, *unset, *unset, *unset, *unset]
    outputs: 1

  # Quantising to uint8 with zero point 0 does build, but as int8, which saturates at 127 instead of 255.
  - op: QuantizeLinear
    types: *floats
    inputs: [{}, {}, {types: &quantized [int8, int4, float8e4m3fn, float4e2m1], min: 0, max: 0}]
    output_types: *quantized
  - op: DequantizeLinear
    types: *quantized
    inputs: [{}, {}, {min: 0, max: 0}]
