#include "contrib.h"

ONNX_SURGEON_PLUGIN(registry) {
  using namespace onnx_surgeon::contrib;
  add_activations(registry);
  add_normalizations(registry);
  add_embedding(registry);
  add_attention(registry);
  add_group_query_attention(registry);
  add_rotary_embedding(registry);
  add_matmul_nbits(registry);
  add_gather_block_quantized(registry);
  add_fused_layers(registry);
}
