# Written by tools/consumers/make_onnxruntime.py.
release: ONNX Runtime 1.16.3, CPU
checked: Generated from the wheel's table of kernels, and from models of one node that it loaded or
      refused, on Linux x86_64. It leaves out most limits on attributes and shapes, and what later
      releases added to a contrib operator.
extends: onnxruntime-1.15
opsets: {ai.onnx: [1, 19], ai.onnx.ml: [1, 3]}
ir_version: 9
operators:
  - {op: AveragePool, since: 7, types: [float32, float16]}
  - {op: Bernoulli, since: 15, types: [float64, float32, float16]}
  - op: Cast
    since: 6
    until: 8
    types: [float64, float32, float16, int64, int32, int16, int8, uint64, uint32, uint16, uint8,
      bool]
  - op: Cast
    since: 9
    until: 12
    types: &types1 [float64, float32, float16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8, bool, string]
  - op: [Cast, Reshape, Shape]
    since: 13
    until: 18
    types: &types2 [float64, float32, float16, bfloat16, int64, int32, int16, int8, uint64, uint32,
      uint16, uint8, bool, string]
  - op: [Cast, CastLike, Reshape, Shape]
    since: 19
    types: [float64, float32, float16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz,
      bfloat16, int64, int32, int16, int8, uint64, uint32, uint16, uint8, bool, string]
  - {op: CastLike, since: 15, until: 18, types: *types2}
  - op: CenterCropPad
    since: 18
    types: &types3 [float64, float32, float16, int64, int32, int8, uint64, uint32, uint8, bool]
    type_variables: {Tind: [int64]}
  - {op: Clip, since: 6, until: 11, types: [float32, float16]}
  - op: Clip
    since: 12
    until: 12
    types: &types4 [float64, float32, float16, int64, int32, int8, uint64, uint32, uint8]
  - op: Clip
    since: 13
    types: [float64, float32, float16, bfloat16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8]
  - {op: DequantizeLinear, since: 10, until: 18, types: [int32, int8, uint8]}
  - op: DequantizeLinear
    since: 19
    types: [float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, int32, int8, uint8]
    type_variables: {T2: [float32, float16]}
  - {op: Equal, since: 7, until: 10, types: [int64, int32, bool]}
  - {op: Equal, since: 11, until: 18, types: [float64, float32, float16, int64, int32, bool]}
  - {op: Equal, since: 19, types: [float64, float32, float16, int64, int32, bool, string]}
  - {op: GroupNormalization, since: 18, types: [float64, float32, float16]}
  - {op: HardSwish, since: 14, types: [float32, float16]}
  - {op: [Identity, Shape], until: 12, types: *types1}
  - {op: Identity, since: 13, until: 13, types: *types2}
  - op: Identity
    since: 14
    until: 15
    types: [float64, float32, float16, bfloat16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8, bool, string, sequence]
  - op: Identity
    since: 16
    until: 18
    types: [float64, float32, float16, bfloat16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8, bool, string, sequence, optional]
  - op: Identity
    since: 19
    types: [float64, float32, float16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz,
      bfloat16, int64, int32, int16, int8, uint64, uint32, uint16, uint8, bool, string, sequence,
      optional]
  - {op: LeakyRelu, since: 6, until: 15, types: [float32, float16]}
  - {op: LeakyRelu, since: 16, types: [float64, float32, float16]}
  - {op: Mish, since: 18, types: [float32, float16]}
  - {op: NegativeLogLikelihoodLoss, since: 12, types: [float64, float32, float16]}
  - {op: PRelu, since: 7, until: 15, types: [float32, float16]}
  - {op: PRelu, since: 16, types: &types5 [float64, float32, float16, int64, int32]}
  - {op: Pad, since: 2, until: 10, types: [float64, float32, float16]}
  - {op: Pad, since: 11, until: 12, types: *types4}
  - {op: Pad, since: 13, types: *types3}
  - {op: QuantizeLinear, since: 10, until: 18, types: [float32]}
  - {op: QuantizeLinear, since: 19, types: [float32, float16]}
  - {op: [RandomNormalLike, RandomUniformLike], types: [float16]}
  - op: [RandomNormalLike, RandomUniformLike]
    types: [float64, float32, int64, int32, int16, int8, uint64, uint32, uint16, uint8, bool,
      string]
    type_variables: {T2: [float64, float32]}
  - {op: ReduceL2, until: 17, types: [float32, float16, int64, int32]}
  - {op: ReduceL2, since: 18, types: *types5}
  - {op: ReduceLogSumExp, until: 17, types: *types5}
  - op: ReduceLogSumExp
    since: 18
    types: [float64, float32, float16, bfloat16, int64, int32, uint64, uint32]
  - {op: Reshape, until: 4, types: [float64, float32, float16]}
  - {op: Reshape, since: 5, until: 12, types: *types1}
  - {op: SequenceMap, since: 17}
  - {op: Size, types: *types1}
  - {op: SoftmaxCrossEntropyLoss, since: 12, until: 17, types: [float64, float32, float16]}
  - {op: SoftmaxCrossEntropyLoss, since: 18, types: [float64, float32]}
  - {op: Unique, since: 11, types: [float64, float32, float16, int64, int8, string]}
  - op: [com.microsoft::MatMulBnb4, com.microsoft::MatMulNBits, com.microsoft::RotaryEmbedding,
      com.microsoft::SkipSimplifiedLayerNormalization]
    types: [float32, float16]
  - {op: com.microsoft::MatMulFpQ4}
