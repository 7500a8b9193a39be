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
