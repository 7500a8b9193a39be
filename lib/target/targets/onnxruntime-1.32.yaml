# Written by tools/consumers/make_onnxruntime.py.
release: ONNX Runtime 1.32.0, CPU
checked: Generated from the wheel's table of kernels, and from models of one node that it loaded or
      refused, on Linux x86_64. It leaves out most limits on attributes and shapes, and what later
      releases added to a contrib operator.
extends: onnxruntime-1.31
opsets: {ai.onnx: [1, 28], ai.onnx.ml: [1, 5]}
ir_version: 14
operators:
  - {op: Attention, since: 23, types: [float64], type_variables: {T2: [float64]}}
  - op: Attention
    since: 23
    until: 24
    types: [float32, float16]
    type_variables: {T2: [float32, float16], U: [float32, float16, bool]}
  - {op: Attention, since: 25, types: [float16], type_variables: {T2: [float16]}}
  - {op: Attention, since: 25, types: [float32], type_variables: {T2: [float32]}}
  - {op: BitShift, since: 11, until: 27, types: [uint64, uint32, uint16, uint8]}
  - {op: BitShift, since: 28, types: [int64, int32, int16, int8, uint64, uint32, uint16, uint8]}
  - {op: CausalConvWithState, since: 27, types: [float32, float16]}
  - {op: Celu, since: 12, until: 27}
  - {op: [Celu, ReduceLogSumExp], since: 28, types: [float64, float32, float16, bfloat16]}
  - op: CenterCropPad
    since: 18
    until: 20
    types: &types1 [float64, float32, float16, int64, int32, int8, uint64, uint32, uint8, bool]
    type_variables: {Tind: [int64]}
  - op: CenterCropPad
    since: 21
    types: &types2 [float64, float32, float16, bfloat16, int64, int32, int8, uint64, uint32, uint8,
      bool]
    type_variables: {Tind: [int64]}
  - op: Compress
    since: 9
    until: 27
    types: &types3 [float64, float32, float16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8, bool, string]
  - op: [Compress, DepthToSpace, ReverseSequence, SpaceToDepth]
    since: 28
    types: [float64, float32, float16, bfloat16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8, bool, string]
  - {op: DepthToSpace, until: 10, types: [float64, float32, float16]}
  - op: DepthToSpace
    since: 11
    until: 27
    types: &types4 [float64, float32, float16, int8, uint8]
  - {op: DequantizeLinear, since: 10, until: 18, types: [int32, int8, uint8]}
  - op: DequantizeLinear
    since: 19
    until: 20
    types: [float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, int32, int8, uint8]
    type_variables: {T2: [float32, float16]}
  - op: DequantizeLinear
    since: 21
    until: 22
    types: &types5 [float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, int32, int16, int8,
      int4, uint16, uint8, uint4]
    type_variables: {T2: [float32, float16]}
  - op: DequantizeLinear
    since: 23
    until: 24
    types: *types5
    type_variables: {T2: [float32, float16], T3: [float32, float16]}
  - op: DequantizeLinear
    since: 25
    until: 27
    types: [float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, int32, int16, int8, int4,
      int2, uint16, uint8, uint4, uint2]
    type_variables: {T2: [float32, float16], T3: [float32, float16]}
  - {op: Einsum, since: 12, until: 27, types: &types6 [float64, float32, float16, int64, int32]}
  - {op: Einsum, since: 28, types: [float64, float32, float16, bfloat16, int64, int32]}
  - {op: LinearAttention, since: 27, types: [float32, float16, bfloat16]}
  - op: OneHot
    since: 9
    types: [float32, float16]
    type_variables: {T2: [int64], T3: [int64, string]}
  - op: OneHot
    since: 9
    types: [int64]
    type_variables: {T2: [float32, float16], T3: [float32, float16, int32]}
  - {op: OneHot, since: 9, types: [int64], type_variables: {T2: [int32], T3: [float32, float16]}}
  - op: OneHot
    since: 9
    until: 27
    types: [float32, float16]
    type_variables: {T2: [float32, float16], T3: [float32, float16]}
  - op: OneHot
    since: 9
    until: 27
    types: [int32]
    type_variables: {T2: [float32, float16, int32], T3: [float32, float16]}
  - op: OneHot
    since: 9
    until: 27
    types: [int64]
    type_variables: {T2: [int64], T3: [float32, float16, int64, string]}
  - op: OneHot
    since: 28
    types: [float32, float16, int32]
    type_variables: {T2: [float32, float16], T3: [float32, float16]}
  - op: OneHot
    since: 28
    types: [int32]
    type_variables: {T2: [int32], T3: [float32, float16, bfloat16]}
  - op: OneHot
    since: 28
    types: [int64]
    type_variables: {T2: [int64], T3: [float32, float16, bfloat16, int64, string]}
  - op: Optional
    since: 15
    until: 27
    types: &types7 [float64, float32, float16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8, bool, string, sequence]
  - {op: OptionalGetElement, since: 15, until: 17, type_variables: {V: *types7}}
  - op: OptionalGetElement
    since: 18
    until: 27
    types: &types8 [float64, float32, float16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8, bool, string, sequence, optional]
    type_variables: {V: *types7}
  - {op: OptionalHasElement, since: 15, until: 17}
  - {op: OptionalHasElement, since: 18, until: 27, types: *types8}
  - {op: Pad, since: 2, until: 10, types: [float64, float32, float16]}
  - op: Pad
    since: 11
    until: 12
    types: [float64, float32, float16, int64, int32, int8, uint64, uint32, uint8]
  - {op: Pad, since: 13, until: 20, types: *types1}
  - {op: Pad, since: 21, types: *types2}
  - {op: QuantizeLinear, since: 10, until: 18, types: [float32]}
  - {op: QuantizeLinear, since: 19, until: 22, types: [float32, float16]}
  - op: QuantizeLinear
    since: 23
    until: 24
    types: [float32, float16]
    type_variables: {T2: [float32, float16], T3: [float8e4m3fn, float8e4m3fnuz, float8e5m2,
      float8e5m2fnuz, int16, int8, int4, uint16, uint8, uint4]}
  - op: QuantizeLinear
    since: 25
    until: 27
    types: [float32, float16]
    type_variables: {T2: [float32, float16], T3: [float8e4m3fn, float8e4m3fnuz, float8e5m2,
      float8e5m2fnuz, int16, int8, int4, int2, uint16, uint8, uint4, uint2]}
  - {op: Range, since: 11, until: 26, types: [float64, float32, int64, int32, int16]}
  - {op: Range, since: 27, types: [float64, float32, float16, bfloat16, int64, int32, int16]}
  - {op: ReduceLogSum, until: 27, types: *types6}
  - {op: ReduceLogSum, since: 28, types: [float64, float32, float16]}
  - {op: ReduceLogSumExp, until: 17, types: *types6}
  - op: ReduceLogSumExp
    since: 18
    until: 18
    types: [float64, float32, float16, bfloat16, int64, int32, uint64, uint32]
  - {op: ReduceLogSumExp, since: 19, until: 27, types: *types6}
  - {op: ReverseSequence, since: 10, until: 27, types: *types3}
  - {op: SpaceToDepth, until: 27, types: *types4}
  - {op: Unique, since: 11, until: 27, types: [float64, float32, float16, int64, int8, string]}
  - {op: Unique, since: 28, types: [float64, float32, float16, bfloat16, int64, int8, string]}
  - op: [com.microsoft::GatedDeltaNet, com.microsoft::GatedRMSNorm,
      com.microsoft::LinearAttentionGate, com.microsoft::MoEGroupRouter,
      com.microsoft::VarlenCausalConvWithState]
    types: [float32, float16, bfloat16]
  - {op: com.microsoft::GatherPacked}
  - op: com.microsoft::QMoE
    types: [bfloat16]
    inputs: [{}, {}, {types: [uint8]}, {types: [float8e4m3fn, float8e8m0, bfloat16]}]
  - op: com.microsoft::QMoE
    types: [float32, float16]
    inputs: [{}, {}, {types: [uint8]}, {types: [float32, float16, float8e4m3fn, float8e8m0]}]
