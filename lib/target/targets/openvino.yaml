release: OpenVINO 2026.5, CPU
checked: Compared with what OpenVINO 2026.5.1 compiles, not with its results, on ONNX's operator
  tests and on real models. It also refuses ranks that its inference cannot tell, some Loop and Scan
  bodies, and a Slice from 0 before a GatherElements; those are not described. Its operators from
  outside ONNX are known to be registered, but few of their conditions are known.

types: [float64, float32, float16, bfloat16, float8e4m3fn, float8e5m2, float8e8m0, float4e2m1,
        int64, int32, int16, int8, int4, uint64, uint32, uint16, uint8, uint4, bool, string, sequence]
# A sequence must be made and taken apart inside the model.
io_types: [float64, float32, float16, bfloat16, float8e4m3fn, float8e5m2, float8e8m0, float4e2m1,
           int64, int32, int16, int8, int4, uint64, uint32, uint16, uint8, uint4, bool, string]

# Listed one by one, so that an operator of a later opset is not promised.
operators:
  - op: [Abs, Acos, Acosh, Add, AffineGrid, And, ArgMax, ArgMin, Asin, Asinh, Atan, Atanh, Attention,
         BatchNormalization, BitShift, BitwiseAnd, BitwiseNot, BitwiseOr, BitwiseXor, BlackmanWindow,
         Ceil, Celu, CenterCropPad, Clip, Compress, Concat, ConcatFromSequence, Constant,
         ConstantOfShape, Cos, Cosh, CumSum, DFT, DepthToSpace, Div, DynamicQuantizeLinear, Einsum,
         Elu, Erf, Exp, Expand, EyeLike, Flatten, Floor, GRU, Gather, GatherND, Gelu, Gemm,
         GlobalAveragePool, GlobalLpPool, GlobalMaxPool, Greater, GreaterOrEqual, GroupNormalization,
         HammingWindow, HannWindow, HardSigmoid, HardSwish, Hardmax, Identity, If,
         InstanceNormalization, IsInf, IsNaN, LRN, LSTM, LayerNormalization, LeakyRelu, Less,
         LessOrEqual, Log, LogSoftmax, Loop, LpNormalization, MatMul, MatMulInteger, Max, MaxRoiPool,
         MaxUnpool, Mean, MeanVarianceNormalization, Min, Mish, Mod, Mul, Multinomial, Neg,
         NegativeLogLikelihoodLoss, NonMaxSuppression, NonZero, Not, OneHot, Or, PRelu, Pow,
         QLinearMatMul, RMSNormalization, RNN, RandomNormal, RandomNormalLike, Range, Reciprocal,
         Relu, Reshape, ReverseSequence, RoiAlign, RotaryEmbedding, Round, STFT, Scan, Scatter,
         ScatterElements, ScatterND, Selu, SequenceAt, SequenceConstruct, SequenceEmpty,
         SequenceInsert, SequenceLength, Shape, Shrink, Sigmoid, Sign, Sin, Sinh, Size, Slice,
         Softmax, SoftmaxCrossEntropyLoss, Softplus, Softsign, SpaceToDepth, Split, Sqrt, Squeeze,
         Sub, Sum, Swish, Tan, Tanh, TensorScatter, ThresholdedRelu, Tile, TopK, Transpose, Trilu,
         Unique, Upsample, Where, Xor]

  - op: [AveragePool, Conv, ConvInteger, ConvTranspose, LpPool, MaxPool]
    ranks: [3, 4, 5]
  - op: [DeformConv, GridSample]
    ranks: [4]
  - op: [Cast, CastLike, Equal]
    types: &numbers [float64, float32, float16, bfloat16, float8e4m3fn, float8e5m2, float8e8m0,
                     float4e2m1, int64, int32, int16, int8, int4, uint64, uint32, uint16, uint8,
                     uint4, bool]
    output_types: *numbers
  - op: Col2Im
    inputs: [{}, {max_elements: 2}]
  - op: Dropout
    inputs: [{}, {}, {stored: true, max: 0}]
  - op: GatherElements
    inputs: [{}, {same_shape_as: 0, except_axis: true}]
  - op: Pad
    attributes: {mode: [constant, reflect, edge]}
  - op: [RandomUniform, RandomUniformLike]
    output_types: [float32]
  - op: Resize
    attributes:
      coordinate_transformation_mode:
        [half_pixel, pytorch_half_pixel, align_corners, asymmetric, tf_half_pixel_for_nn]
  - op: [SequenceErase, SplitToSequence]
    inputs: [{}, {constant: true}]

  # The CPU plugin needs every rank as it compiles.
  - op: Unsqueeze
    inputs: [{}, {shapes_only: true}]
  - op: &reductions [ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean,
                     ReduceMin, ReduceProd, ReduceSum, ReduceSumSquare]
    inputs: [{}, {shapes_only: true}]
  - op: *reductions
    attributes: {keepdims: 1}
  - op: *reductions
    inputs: [{}, {max_elements: 1}]

  - op: QLinearConv
    ranks: [3, 4, 5]
    inputs: [{}, {}, {}, {}, {max_elements: 1}]
    note: OpenVINO lays a scale for each filter along the input channels
  - op: QuantizeLinear
    output_types: [float8e4m3fn, float8e5m2, int16, int8, int4, uint16, uint8, uint4]
  - op: DequantizeLinear
    attributes: {block_size: 0}
  - op: DequantizeLinear
    inputs: [{fixed_shape: true}]

  - op: ["::ATen", "::Affine", "::ConstantFill", "::Crop", "::ImageScaler", "::IsFinite",
         "::SimplifiedLayerNormalization", ai.onnx.ml::Normalizer, mmdeploy::MMCVRoIAlignRotated,
         mmdeploy::NMSRotated, org.pytorch.aten::adaptive_avg_pool2d]
  - op: [com.microsoft::Attention, com.microsoft::BiasAdd, com.microsoft::BiasGelu,
         com.microsoft::BifurcationDetector, com.microsoft::DequantizeLinear,
         com.microsoft::DynamicQuantizeMatMul, com.microsoft::FastGelu, com.microsoft::FusedConv,
         com.microsoft::FusedGemm, com.microsoft::FusedMatMul, com.microsoft::GatherND,
         com.microsoft::Gelu, com.microsoft::GroupNorm, com.microsoft::GroupQueryAttention,
         com.microsoft::MatMulIntegerToFloat, com.microsoft::MultiHeadAttention, com.microsoft::Pad,
         com.microsoft::QLinearAdd, com.microsoft::QLinearAveragePool, com.microsoft::QLinearConcat,
         com.microsoft::QLinearLeakyRelu, com.microsoft::QLinearMul,
         com.microsoft::QLinearReduceMean, com.microsoft::QLinearSigmoid,
         com.microsoft::QLinearSoftmax, com.microsoft::QLinearWhere, com.microsoft::QuantizeLinear,
         com.microsoft::QuickGelu, com.microsoft::Range, com.microsoft::RotaryEmbedding,
         com.microsoft::SimplifiedLayerNormalization, com.microsoft::SkipLayerNormalization,
         com.microsoft::SkipSimplifiedLayerNormalization, com.microsoft::Trilu]
  - op: com.microsoft::DynamicQuantizeLSTM
    inputs: [{}, {}, {}, {}, {}, {}, {}, {omitted: true}]
  - op: com.microsoft::EmbedLayerNormalization
    outputs: 2
  - op: com.microsoft::GatherBlockQuantized
    inputs: [{stored: true}, {}, {stored: true}, {stored: true}]
  - op: com.microsoft::MatMulNBits
    inputs: [{}, {stored: true}, {}, {stored: true}, {stored: true}]
  - op: [org.openvinotoolkit::DeformableConv2D, org.openvinotoolkit::DetectionOutput,
         org.openvinotoolkit::ExperimentalDetectronDetectionOutput,
         org.openvinotoolkit::ExperimentalDetectronGenerateProposalsSingleImage,
         org.openvinotoolkit::ExperimentalDetectronGroupNorm,
         org.openvinotoolkit::ExperimentalDetectronPriorGridGenerator,
         org.openvinotoolkit::ExperimentalDetectronROIFeatureExtractor,
         org.openvinotoolkit::ExperimentalDetectronTopKROIs, org.openvinotoolkit::FakeQuantize,
         org.openvinotoolkit::GenerateProposals, org.openvinotoolkit::GroupNorm,
         org.openvinotoolkit::Normalize, org.openvinotoolkit::PriorBox,
         org.openvinotoolkit::PriorBoxClustered, org.openvinotoolkit::Swish]
