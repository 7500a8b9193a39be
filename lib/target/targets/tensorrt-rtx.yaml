extends: tensorrt
release: TensorRT-RTX 1.7.1
checked: Against its own parser and builder, without a GPU. No engine was run.

without:
  - NonMaxSuppression: it is parsed, but does not build; add-nms can put its form 'static' in its place
  - "*::EfficientNMS_TRT"
  - DeformConv
  - NonZero

operators:
  - {op: ScatterElements, attributes: {reduction: none}}
  - {op: ["*::SimplifiedLayerNormalization"], outputs: 1}
  - com.microsoft::SkipSimplifiedLayerNormalization
