# Apple's Basic Neural Network Subroutines, with the operators that TVM 0.18 hands to them.
name: bnns
release: Apple BNNS, as TVM 0.18 uses it
checked: Not against BNNS. It follows the patterns in the sources of TVM.
domain: com.apple.bnns
merge: false

operators:
  - &conv
    op: Conv
    types: [float32]
    inputs:
      - {ranks: [4]}
      - {constant: true, ranks: [4]}
      - {constant: true}
  - &gemm
    op: Gemm
    types: [float32]
    ranks: [2]
    attributes: {transA: 0}
    inputs:
      - {}
      - {constant: true, ranks: [2]}
  - &dense
    op: MatMul
    types: [float32]
    inputs:
      - {}
      - {constant: true, ranks: [2]}
  # A batched product.
  - op: MatMul
    ranks: [3, 4, 5]
  - op: [MaxPool, AveragePool, GlobalMaxPool, GlobalAveragePool]
    types: [float32]
    ranks: [3, 4]
    outputs: 1
  - op: InstanceNormalization
    types: [float32]
    inputs:
      - {ranks: [4]}
      - {constant: true}
      - {constant: true}

patterns:
  conv_bias_activation:
    - *conv
    - op: Add
      optional: true
      inputs: [{}, {constant: true, per_channel: true}]
    - op: [Relu, Sigmoid]
      optional: true

  # 0.5 x (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))), as exporters write it before opset 20.
  dense_bias_written_out_gelu:
    - *dense
    - {op: Add, name: x}
    - {op: Pow, inputs: [{}, {value: 3}]}
    - {op: Mul, inputs: [{}, {value: 0.044715}]}
    - {op: Add, inputs: [{}, {from: x}]}
    - {op: Mul, inputs: [{}, {value: 0.797885}]}
    - {op: Tanh}
    - {op: Add, name: gate, inputs: [{}, {value: 1}]}
    - {op: Mul, inputs: [{from: x}, {value: 0.5}]}
    - {op: Mul, inputs: [{}, {from: gate}]}

  dense_bias_gelu:
    - *dense
    - op: Add
    - &gelu {op: Gelu, optional: true, attributes: {approximate: tanh}}

  gemm_bias_gelu:
    - *gemm
    - {op: Add, optional: true}
    - *gelu
