# Written by tools/consumers/make_onnxruntime.py.
release: ONNX Runtime 1.14.1, CPU
checked: Generated from the kernels of 1.16, less those that this release's wheel said it lacks, and
      from models of one node that it loaded or refused, on Linux x86_64. It leaves out most limits
      on attributes and shapes, and what later releases added to a contrib operator.
extends: onnxruntime-1.13
opsets: {ai.onnx: [1, 18], ai.onnx.ml: [1, 3]}
ir_version: 8
operators:
  - op: [BitwiseAnd, BitwiseNot, BitwiseOr, BitwiseXor]
    since: 18
    types: [int64, int32, int16, int8, uint64, uint32, uint16, uint8]
  - {op: [Ceil, Floor], since: 6, types: [float64, float32, float16]}
  - op: CenterCropPad
    since: 18
    types: [float64, float32, float16, int64, int32, int8, uint64, uint32, uint8, bool]
    type_variables: {Tind: [int64]}
  - {op: Clip, since: 6, until: 11, types: [float32, float16]}
  - {op: Clip, since: 12, until: 12, types: [float64, float32, float16, int64, int8, uint64, uint8]}
  - op: Clip
    since: 13
    types: [float64, float32, float16, bfloat16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8]
  - {op: Col2Im, since: 18, types: [float32, float16]}
  - {op: GroupNormalization, since: 18, types: [float64, float32, float16]}
  - {op: HardSwish, since: 14, types: [float32]}
  - {op: IsNaN, since: 9, types: [float64, float32, float16]}
  - {op: LeakyRelu, since: 6, until: 15, types: [float32, float16]}
  - {op: LeakyRelu, since: 16, types: [float64, float32, float16]}
  - {op: Mish, since: 18, types: [float32]}
  - op: OptionalGetElement
    since: 15
    until: 17
    type_variables: {V: &types1 [float64, float32, float16, int64, int32, int16, int8, uint64,
      uint32, uint16, uint8, bool, string, sequence]}
  - op: OptionalGetElement
    since: 18
    types: &types2 [float64, float32, float16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8, bool, string, sequence, optional]
    type_variables: {V: *types1}
  - {op: OptionalHasElement, since: 15, until: 17}
  - {op: OptionalHasElement, since: 18, types: *types2}
  - {op: PRelu, since: 7, until: 15, types: [float32, float16]}
  - {op: PRelu, since: 16, types: &types3 [float64, float32, float16, int64, int32]}
  - {op: [ReduceL1, ReduceL2, ReduceLogSum], until: 17, types: [float32, float16, int32]}
  - {op: [ReduceL1, ReduceL2, ReduceSumSquare], since: 18, types: *types3}
  - {op: ReduceLogSum, since: 18, types: &types4 [float64, float32, float16, int32]}
  - {op: [ReduceLogSumExp, ReduceSumSquare], until: 17, types: *types4}
  - op: ReduceLogSumExp
    since: 18
    types: [float64, float32, float16, bfloat16, int64, int32, uint64, uint32]
  - {op: SoftmaxCrossEntropyLoss, since: 12, until: 17, types: [float64, float32, float16]}
  - {op: SoftmaxCrossEntropyLoss, since: 18, types: [float64, float32]}
  - op: Split
    since: 2
    until: 12
    types: [float64, float32, float16, int64, int32, int16, int8, uint64, uint32, uint16, uint8,
      bool, string]
  - op: Split
    since: 13
    types: [float64, float32, float16, bfloat16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8, bool, string]
  - {op: [com.microsoft::QLinearWhere, com.microsoft::Sampling]}
  - {op: com.microsoft::QuickGelu, types: [float32, float16]}
