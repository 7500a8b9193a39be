# Written by tools/consumers/make_onnxruntime.py.
release: ONNX Runtime 1.17.3, CPU
checked: Generated from the wheel's table of kernels, and from models of one node that it loaded or
      refused, on Linux x86_64. It leaves out most limits on attributes and shapes, and what later
      releases added to a contrib operator.
extends: onnxruntime-1.16
opsets: {ai.onnx: [1, 20], ai.onnx.ml: [1, 4]}
ir_version: 9
operators:
  - {op: AffineGrid, since: 20, types: [float64, float32, float16]}
  - {op: Gelu, since: 20, types: [float32, float16]}
  - {op: GridSample, since: 16, types: [float32, float16], type_variables: {T2: [float32, float16]}}
  - {op: GridSample, since: 20, types: [float64], type_variables: {T2: [float64]}}
  - {op: IsInf, since: 10, until: 19, types: [float64, float32]}
  - op: [IsInf, IsNaN]
    since: 20
    types: [float64, float32, float16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]
  - {op: IsNaN, since: 9, until: 19, types: [float64, float32, float16]}
  - {op: LeakyRelu, since: 6, until: 15, types: [float32, float16]}
  - {op: LeakyRelu, since: 16, until: 18, types: [float64, float32, float16]}
  - {op: [LeakyRelu, Mish, PRelu], since: 19, types: [float32, float16]}
  - {op: Mish, since: 18, until: 18, types: [float64, float32, float16]}
  - {op: PRelu, since: 7, until: 15, types: [float32, float16]}
  - {op: PRelu, since: 16, until: 18, types: &types1 [float64, float32, float16, int64, int32]}
  - {op: ReduceL2, until: 17, types: &types2 [float32, float16, int64, int32]}
  - {op: ReduceL2, since: 18, until: 18, types: *types1}
  - {op: ReduceL2, since: 19, types: *types2}
  - {op: ReduceLogSumExp, until: 17, types: *types1}
  - op: ReduceLogSumExp
    since: 18
    until: 18
    types: [float64, float32, float16, bfloat16, int64, int32, uint64, uint32]
  - {op: ReduceLogSumExp, since: 19, types: *types1}
  - {op: [ReduceMax, ReduceMin], until: 11, types: *types1}
  - op: [ReduceMax, ReduceMin]
    since: 12
    until: 19
    types: [float64, float32, float16, int64, int32, int8, uint8]
  - op: [ReduceMax, ReduceMin]
    since: 20
    types: [float64, float32, float16, int64, int32, int8, uint8, bool]
  - {op: [RegexFullMatch, StringConcat, StringSplit], since: 20}
  - {op: SoftmaxCrossEntropyLoss, since: 12, types: [float64, float32, float16]}
  - {op: ai.onnx.ml::LabelEncoder, until: 1, types: [int64, string]}
  - {op: ai.onnx.ml::LabelEncoder, since: 2, until: 3, types: [float32, int64, string]}
  - op: ai.onnx.ml::LabelEncoder
    since: 4
    types: [float32]
    output_types: [float32, int64, string]
  - op: ai.onnx.ml::LabelEncoder
    since: 4
    types: [float64]
    output_types: [float64, int64, string]
  - op: ai.onnx.ml::LabelEncoder
    since: 4
    types: [int64]
    output_types: [float64, float32, int64, string]
  - op: ai.onnx.ml::LabelEncoder
    since: 4
    types: [string]
    output_types: [float64, float32, int64, int16, string]
  - {op: com.microsoft::DequantizeLinear, types: [int32, int16, int8, uint16, uint8]}
  - {op: com.microsoft::WhisperBeamSearch, types: [float32, float16, int32]}
