# Written by tools/consumers/make_onnxruntime.py.
release: ONNX Runtime 1.12.1, CPU
checked: Generated from the kernels of 1.16, less those that this release's wheel said it lacks, and
      from models of one node that it loaded or refused, on Linux x86_64. It leaves out most limits
      on attributes and shapes, and what later releases added to a contrib operator.
functions: true
opsets: {ai.onnx: [1, 17], ai.onnx.ml: [1, 3]}
ir_version: 8
operators:
  - op: Abs
    since: 6
    types: &types1 [float64, float32, float16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8]
  - op: [Acos, Asin, Atan, AveragePool, Cos, Multinomial, PRelu, Tan]
    since: 7
    types: [float32, float16]
  - op: [Acosh, Asinh, Atanh, Cosh, Erf, IsNaN, MaxUnpool, MeanVarianceNormalization, Sinh]
    since: 9
    types: [float32, float16]
  - {op: [Add, Div, Mul, Sub], since: 7, types: &types2 [float64, float32, float16, int64, int32]}
  - {op: [And, Or, Xor], since: 7}
  - {op: ArgMax, until: 10, types: &types3 [float32, float16, int32, int8, uint8]}
  - {op: ArgMax, since: 11, types: [float64, float32, float16, int32, int8, uint8]}
  - {op: ArgMin, until: 10, types: [float32, float16, int32]}
  - {op: ArgMin, since: 11, types: &types4 [float64, float32, float16, int32]}
  - {op: BatchNormalization, since: 7, until: 13, types: [float64, float32, float16]}
  - op: BatchNormalization
    since: 14
    until: 14
    types: [float32, float16]
    type_variables: {U: [float32, float16]}
  - {op: BatchNormalization, since: 14, until: 14, types: [float64], type_variables: {U: [float64]}}
  - op: BatchNormalization
    since: 15
    types: [float32, float16]
    type_variables: {T1: [float32, float16], T2: [float32, float16]}
  - op: BatchNormalization
    since: 15
    types: [float64]
    type_variables: {T1: [float64], T2: [float64]}
  - {op: Bernoulli, since: 15, types: [float64, float32, float16]}
  - {op: BitShift, since: 11, types: [uint64, uint32, uint8]}
  - op: [BlackmanWindow, HammingWindow, HannWindow]
    since: 17
    types: [int64, int32]
    type_variables: {T2: &types5 [float64, float32, int64, int32, int16, int8, uint64, uint32,
      uint16, uint8]}
  - op: Cast
    since: 6
    until: 8
    types: &types6 [float64, float32, float16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8, bool]
  - op: [Cast, Flatten]
    since: 9
    until: 12
    types: &types7 [float64, float32, float16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8, bool, string]
  - op: [Cast, Concat, Flatten, Gather, GatherElements, GatherND, Reshape, ScatterElements,
      ScatterND, Shape, Slice, Squeeze, Transpose, Unsqueeze]
    since: 13
    types: &types8 [float64, float32, float16, bfloat16, int64, int32, int16, int8, uint64, uint32,
      uint16, uint8, bool, string]
  - {op: CastLike, since: 15, types: *types8}
  - op: [Ceil, Elu, Floor, HardSigmoid, InstanceNormalization, LeakyRelu, Mean, Selu]
    since: 6
    types: [float32, float16]
  - {op: Celu, since: 12}
  - {op: Clip, since: 6, until: 11, types: [float32, float16]}
  - {op: Clip, since: 12, types: [float64, float32, float16, int64, int8, uint64, uint8]}
  - {op: Compress, since: 9, types: *types7}
  - {op: Concat, since: 4, until: 12, types: *types7}
  - op: [ConcatFromSequence, DynamicQuantizeLinear, SequenceEmpty, SequenceErase, SequenceInsert,
      SequenceLength]
    since: 11
  - {op: [Constant, If, Loop, Not]}
  - {op: ConstantOfShape, since: 9}
  - op: [Conv, ConvTranspose, GlobalAveragePool, GlobalMaxPool, Hardmax, LRN, MaxRoiPool, Softplus,
      Softsign]
    types: [float32, float16]
  - {op: ConvInteger, since: 10, types: [uint8], type_variables: {T2: [uint8]}}
  - {op: CumSum, since: 11, until: 13, types: &types9 [float64, float32, int64, int32]}
  - {op: CumSum, since: 14, types: *types2}
  - {op: [DFT, STFT], since: 17, types: [float64, float32, float16]}
  - op: [DepthToSpace, LogSoftmax, LpNormalization, Softmax, SpaceToDepth]
    types: [float64, float32, float16]
  - {op: DequantizeLinear, since: 10, types: [int32, int8, uint8]}
  - {op: Det, since: 11, types: [float32, float16]}
  - {op: [Dropout, Gemm, Sin], since: 7, types: [float64, float32, float16]}
  - {op: [Einsum, GreaterOrEqual, LessOrEqual], since: 12, types: *types2}
  - {op: Equal, since: 7, until: 10, types: [int64, int32, bool]}
  - {op: Equal, since: 11, types: [float64, float32, float16, int64, int32, bool]}
  - op: [Exp, Log, Reciprocal, Sigmoid, Sqrt, Sum, Tanh]
    since: 6
    types: [float64, float32, float16]
  - {op: Expand, since: 8, types: *types7}
  - op: EyeLike
    since: 9
    types: [float16]
    type_variables: {T2: [float64, float32, float16, int64, int32, uint64]}
  - op: EyeLike
    since: 9
    types: &types10 [float64, float32, int64, int32, uint64]
    type_variables: {T2: *types10}
  - {op: [Flatten, MatMul], until: 8, types: [float64, float32, float16]}
  - {op: [GRU, LSTM], since: 7, types: [float64, float32, float16], attributes: {layout: 0}}
  - {op: [Gather, Identity, Shape, Slice, Squeeze, Transpose, Unsqueeze], until: 12, types: *types7}
  - op: [GatherElements, GatherND, ScatterElements, ScatterND]
    since: 11
    until: 12
    types: *types7
  - {op: [GlobalLpPool, LpPool], since: 2, types: [float32, float16]}
  - {op: [Greater, Less], since: 7, until: 8, types: [float64, float32, float16]}
  - {op: [Greater, Less], since: 9, types: *types2}
  - {op: GridSample, since: 16, types: [float32, float16], type_variables: {T2: [float32, float16]}}
  - {op: HardSwish, since: 14, types: [float32, float16]}
  - {op: Identity, since: 13, until: 13, types: *types8}
  - op: Identity
    since: 14
    until: 15
    types: [float64, float32, float16, bfloat16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8, bool, string, sequence]
  - op: Identity
    since: 16
    types: [float64, float32, float16, bfloat16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8, bool, string, sequence, optional]
  - {op: IsInf, since: 10, types: [float64, float32]}
  - op: LayerNormalization
    since: 17
    types: [float64, float32, float16]
    type_variables: {U: [float32]}
  - op: MatMul
    since: 9
    types: &types11 [float64, float32, float16, int64, int32, uint64, uint32]
  - {op: MatMulInteger, since: 10, types: [int8], type_variables: {T2: [int8]}}
  - {op: MatMulInteger, since: 10, types: [uint8]}
  - {op: [Max, Min], since: 6, until: 7, types: [float32, float16]}
  - {op: [Max, MaxPool, Min], since: 8, until: 11, types: [float64, float32, float16]}
  - {op: [Max, Min], since: 12, types: *types11}
  - {op: MaxPool, until: 7, types: [float32, float16]}
  - {op: MaxPool, since: 12, types: [float64, float32, float16, int8, uint8]}
  - op: MelWeightMatrix
    since: 17
    types: [int64, int32]
    type_variables: {T2: [float16], T3: *types1}
  - op: MelWeightMatrix
    since: 17
    types: [int64, int32]
    type_variables: {T2: [float32], T3: *types5}
  - {op: Mod, since: 10, types: *types1}
  - {op: Neg, since: 6, types: [float64, float32, float16, int64, int32, int8]}
  - op: [NegativeLogLikelihoodLoss, SoftmaxCrossEntropyLoss]
    since: 12
    types: [float64, float32, float16]
  - {op: [NonMaxSuppression, StringNormalizer], since: 10}
  - {op: NonZero, since: 9, types: [float32, float16, int64, int32, uint8, bool]}
  - op: OneHot
    since: 9
    types: [float32, float16]
    type_variables: {T2: [float32, float16], T3: [float32, float16]}
  - op: OneHot
    since: 9
    types: [float32, float16]
    type_variables: {T2: [int64], T3: [int64, string]}
  - op: OneHot
    since: 9
    types: [int32]
    type_variables: {T2: [float32, float16, int32], T3: [float32, float16]}
  - op: OneHot
    since: 9
    types: [int64]
    type_variables: {T2: [float32, float16], T3: [float32, float16, int32]}
  - {op: OneHot, since: 9, types: [int64], type_variables: {T2: [int32], T3: [float32, float16]}}
  - op: OneHot
    since: 9
    types: [int64]
    type_variables: {T2: [int64], T3: [float32, float16, int64, string]}
  - op: Optional
    since: 15
    types: &types12 [float64, float32, float16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8, bool, string, sequence]
  - {op: OptionalGetElement, since: 15, type_variables: {V: *types12}}
  - {op: OptionalHasElement, since: 15}
  - {op: Pad, since: 2, until: 10, types: [float64, float32, float16]}
  - op: Pad
    since: 11
    until: 12
    types: [float64, float32, float16, int64, int32, int8, uint64, uint32, uint8]
  - op: Pad
    since: 13
    types: [float64, float32, float16, int64, int32, int8, uint64, uint32, uint8, bool]
  - {op: Pow, since: 7, until: 11, types: [float64, float32, float16]}
  - {op: Pow, since: 12, types: *types2, type_variables: {T1: *types2}}
  - op: [QLinearConv, QLinearMatMul]
    since: 10
    types: [int8]
    type_variables: {T2: [int8], T3: [int8]}
  - {op: [QLinearConv, QLinearMatMul], since: 10, types: [uint8], type_variables: {T3: [uint8]}}
  - {op: QuantizeLinear, since: 10, types: [float32]}
  - {op: RNN, since: 7, types: [float32, float16], attributes: {layout: 0}}
  - {op: [RandomNormal, RandomUniform], type_variables: {T: [float64, float32]}}
  - {op: [RandomNormalLike, RandomUniformLike], types: [float16]}
  - op: [RandomNormalLike, RandomUniformLike]
    types: [float64, float32]
    type_variables: {T2: [float64, float32]}
  - {op: Range, since: 11, types: &types13 [float64, float32, int64, int32, int16]}
  - {op: [ReduceL1, ReduceL2, ReduceLogSum], types: [float32, float16, int32]}
  - {op: [ReduceLogSumExp, ReduceMean, ReduceSumSquare], types: *types4}
  - {op: [ReduceMax, ReduceMin], until: 11, types: *types2}
  - op: [ReduceMax, ReduceMin]
    since: 12
    types: [float64, float32, float16, int64, int32, int8, uint8]
  - {op: ReduceProd, types: [float32, float16, int64, int32]}
  - {op: ReduceSum, types: *types2}
  - {op: Relu, since: 6, until: 13, types: [float64, float32, float16]}
  - {op: Relu, since: 14, types: [float64, float32, float16, int32, int8]}
  - {op: Reshape, until: 4, types: [float64, float32, float16]}
  - {op: Reshape, since: 5, until: 12, types: *types7}
  - {op: Resize, since: 10, types: *types3}
  - {op: ReverseSequence, since: 10, types: *types7}
  - {op: RoiAlign, since: 10, types: [float64, float32, float16]}
  - {op: Round, since: 11, types: [float64, float32, float16]}
  - {op: Scan, since: 8}
  - {op: Scatter, since: 9, until: 10, types: *types7}
  - {op: SequenceAt, since: 11, type_variables: {T: *types7}}
  - {op: SequenceConstruct, since: 11, types: *types7}
  - {op: SequenceMap, since: 17}
  - {op: Shrink, since: 9, types: *types1}
  - {op: Sign, since: 9, until: 12, types: *types1}
  - op: Sign
    since: 13
    types: [float64, float32, float16, bfloat16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8]
  - {op: Size, types: *types7}
  - {op: Split, since: 2, types: [float32, float16, int64, int32, int8, uint8, string]}
  - {op: SplitToSequence, since: 11, types: [float64, float32, float16, int64, int32, string]}
  - {op: TfIdfVectorizer, since: 9, types: [int64, int32, string]}
  - {op: ThresholdedRelu, since: 10, types: [float32, float16]}
  - {op: Tile, since: 6, types: *types6}
  - {op: TopK, until: 10, types: [float64, float32, float16]}
  - {op: TopK, since: 11, types: *types2}
  - {op: Trilu, since: 14, types: &types14 [float64, float32, float16, int64]}
  - {op: Unique, since: 11, types: [float32, float16, int64, int8, string]}
  - {op: Upsample, since: 7, until: 9, types: *types3}
  - op: Where
    since: 9
    type_variables: {T: [float64, float32, float16, int64, int32, uint8, string]}
  - op: ["::Affine", "::Crop", "::ImageScaler", "::ParametricSoftplus", "::Scale", "::ScaledTanh",
      "::ThresholdedRelu"]
    until: 9
    types: [float32, float16]
  - {op: "::DynamicSlice", until: 9, types: *types7}
  - op: "::LayerNormalization"
    until: 16
    types: [float32, float16]
    inputs: [{}, {types: [float32, float16]}]
  - {op: "::LayerNormalization", until: 16, types: [float64], inputs: [{}, {types: [float64]}]}
  - {op: "::MeanVarianceNormalization", until: 8, types: [float32, float16]}
  - op: "::SimplifiedLayerNormalization"
    types: [float32, float16]
    inputs: [{}, {types: [float32, float16]}]
  - {op: "::SimplifiedLayerNormalization", types: [float64], inputs: [{}, {types: [float64]}]}
  - {op: ai.onnx.ml::ArrayFeatureExtractor, types: [float64, float32, int64, int32, string]}
  - op: [ai.onnx.ml::Binarizer, ai.onnx.ml::LinearRegressor, ai.onnx.ml::SVMRegressor]
    types: [float32]
  - op: [ai.onnx.ml::CastMap, ai.onnx.ml::DictVectorizer, ai.onnx.ml::ZipMap,
      com.microsoft.nchwc::AveragePool, com.microsoft.nchwc::Conv,
      com.microsoft.nchwc::GlobalAveragePool, com.microsoft.nchwc::GlobalMaxPool,
      com.microsoft.nchwc::MaxPool, com.microsoft.nchwc::ReorderInput,
      com.microsoft.nchwc::ReorderOutput, com.microsoft.nchwc::Upsample,
      com.microsoft::BifurcationDetector, com.microsoft::DynamicQuantizeLSTM,
      com.microsoft::DynamicQuantizeMatMul, com.microsoft::EmbedLayerNormalization,
      com.microsoft::MaxpoolWithMask, com.microsoft::NGramRepeatBlock,
      com.microsoft::QEmbedLayerNormalization, com.microsoft::QLinearConcat,
      com.microsoft::Tokenizer, com.microsoft::WordConvEmbedding]
  - {op: ai.onnx.ml::CategoryMapper, types: [int64, string]}
  - op: [ai.onnx.ml::FeatureVectorizer, ai.onnx.ml::LinearClassifier, ai.onnx.ml::Normalizer,
      ai.onnx.ml::SVMClassifier, ai.onnx.ml::Scaler, ai.onnx.ml::TreeEnsembleClassifier]
    types: *types9
  - {op: ai.onnx.ml::Imputer, types: [float32, int64]}
  - {op: ai.onnx.ml::LabelEncoder, until: 1, types: [int64, string]}
  - {op: ai.onnx.ml::LabelEncoder, since: 2, types: [float32, int64, string]}
  - {op: ai.onnx.ml::OneHotEncoder, types: [float64, float32, int64, string]}
  - op: [ai.onnx.ml::TreeEnsembleRegressor, com.microsoft::AttnLSTM, com.microsoft::CDist]
    types: [float64, float32]
  - op: [com.microsoft::Attention, com.microsoft::BiasGelu,
      com.microsoft::ConvTransposeWithDynamicPads, com.microsoft::CropAndResize,
      com.microsoft::FastGelu, com.microsoft::FusedConv, com.microsoft::FusedGemm,
      com.microsoft::FusedMatMul, com.microsoft::Gelu, com.microsoft::Pad,
      com.microsoft::QuantizeLinear, com.microsoft::SampleOp, com.microsoft::SkipLayerNormalization,
      com.microsoft::TransposeMatMul, com.microsoft::Unique]
    types: [float32, float16]
  - {op: com.microsoft::BeamSearch, types: [float32, float16, int32]}
  - op: [com.microsoft::DequantizeLinear, com.microsoft::NhwcMaxPool, com.microsoft::QLinearAdd,
      com.microsoft::QLinearAveragePool, com.microsoft::QLinearGlobalAveragePool,
      com.microsoft::QLinearLeakyRelu, com.microsoft::QLinearMul, com.microsoft::QLinearSigmoid]
    types: [int8, uint8]
  - {op: [com.microsoft::ExpandDims, com.microsoft::GatherND], types: *types7}
  - {op: com.microsoft::GridSample, types: [float16], output_types: [float32, float16]}
  - {op: com.microsoft::GridSample, types: [float32], output_types: [float32]}
  - {op: com.microsoft::Inverse, types: [float64, float32, float16]}
  - op: com.microsoft::MatMulInteger16
    types: [int16]
    inputs: [{}, {types: [int16]}]
    output_types: [int32]
  - {op: com.microsoft::MatMulIntegerToFloat, types: [int8], inputs: [{}, {types: [int8]}]}
  - {op: [com.microsoft::MatMulIntegerToFloat, com.microsoft::QAttention], types: [uint8]}
  - op: com.microsoft::MurmurHash3
    types: [float64, float32, int64, int32, uint64, uint32, string]
  - op: com.microsoft::QGemm
    types: [int8]
    inputs: [{}, {}, {}, {types: [int8]}, {}, {}, {}, {}, {types: [int8]}]
    output_types: [float32, int8]
  - op: com.microsoft::QGemm
    types: [uint8]
    inputs: [{}, {}, {}, {}, {}, {}, {}, {}, {types: [uint8]}]
    output_types: [float32, uint8]
  - op: com.microsoft::QLinearConv
    types: [int8]
    inputs: [{}, {}, {}, {types: [int8]}, {}, {}, {}, {types: [int8]}]
  - op: com.microsoft::QLinearConv
    types: [uint8]
    inputs: [{}, {}, {}, {}, {}, {}, {}, {types: [uint8]}]
  - {op: com.microsoft::Range, types: *types13}
  - {op: com.microsoft::Trilu, types: *types14}
