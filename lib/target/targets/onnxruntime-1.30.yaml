# Written by tools/consumers/make_onnxruntime.py.
release: ONNX Runtime 1.30.0, CPU
checked: Generated from the wheel's table of kernels, and from models of one node that it loaded or
      refused, on Linux x86_64. It leaves out most limits on attributes and shapes, and what later
      releases added to a contrib operator.
extends: onnxruntime-1.29
opsets: {ai.onnx: [1, 26], ai.onnx.ml: [1, 5]}
ir_version: 13
operators:
  - op: LayerNormalization
    since: 17
    types: [float64, float32, float16, bfloat16]
    type_variables: {U: [float32]}
  - {op: "::LayerNormalization", until: 16, types: [bfloat16], inputs: [{}, {types: [bfloat16]}]}
  - op: "::LayerNormalization"
    until: 16
    types: [float32, float16]
    inputs: [{}, {types: [float32, float16]}]
  - {op: "::LayerNormalization", until: 16, types: [float64], inputs: [{}, {types: [float64]}]}
  - {op: "::SimplifiedLayerNormalization", types: [bfloat16], inputs: [{}, {types: [bfloat16]}]}
  - op: "::SimplifiedLayerNormalization"
    types: [float32, float16]
    inputs: [{}, {types: [float32, float16]}]
  - {op: "::SimplifiedLayerNormalization", types: [float64], inputs: [{}, {types: [float64]}]}
  - op: [com.microsoft::EngramGate, com.microsoft::GatedAdd, com.microsoft::GatedRMSNorm,
      com.microsoft::LinearAttentionGate]
    types: [float32, float16]
  - {op: com.microsoft::NGramHashMapping, types: [int64, int32]}
  - op: [com.microsoft::SkipLayerNormalization, com.microsoft::SkipSimplifiedLayerNormalization]
    types: [float32, float16, bfloat16]
