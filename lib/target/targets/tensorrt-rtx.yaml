extends: tensorrt
release: TensorRT-RTX 1.7.1
checked: Against its own parser and builder, without a GPU. No engine was run.

types: [float32, float16, bfloat16, float64, int32, int64, bool, int8]

without:
  - NonMaxSuppression: it is parsed, but does not build; add-nms can end a detector in its form 'static' instead
  - "*::EfficientNMS_TRT"
  - DeformConv
  - NonZero

# The parser also knows MultiHeadAttention, GroupQueryAttention and MatMulNBits. None was seen to
# build, so they are left to be lowered.
operators:
  - {op: "*::SimplifiedLayerNormalization", outputs: 1}
  - com.microsoft::SkipSimplifiedLayerNormalization
  - CumSum
  - {op: GridSample, types: [float32, float16, bfloat16, float64], ranks: [4, 5]}
  - {op: ScatterElements, attributes: {reduction: none}}

  # The builder has no fallback for an Attention that none of its kernels takes. In float32, it was
  # seen to take a mask only for a single query.
  - op: Attention
    types: &halves [float16, bfloat16]
    attributes: &plain {softcap: 0, softmax_precision: &unset {omitted: true}, is_causal: 0}
    inputs: [&queries {sizes: [{}, {}, {}, {min: 9, max: 256}]}, {}, &values {same_shape_as: 1}, {}, *unset, *unset, *unset]
    outputs: 1
  - op: Attention
    types: *halves
    attributes: {softcap: 0, softmax_precision: *unset}
    inputs: &unmasked [*queries, {}, *values, *unset, *unset, *unset, *unset]
    outputs: 1
  - {op: Attention, types: [float32], attributes: *plain, inputs: *unmasked, outputs: 1}
