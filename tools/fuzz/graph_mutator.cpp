// Changes that keep a model loadable, while making its operands absurd.

#include <array>
#include <cmath>
#include <limits>
#include <random>

#include "fuzz.h"
#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/io.h"
#include "onnx_surgeon/signature.h"

namespace onnx_surgeon::fuzz {
namespace {

class GraphMutator {
 public:
  explicit GraphMutator(unsigned seed) : random_(seed) {}

  void mutate(Model& model) {
    Graph& graph = *pick(model.graphs());
    const std::vector<Node> nodes = graph.sorted_nodes();
    if (nodes.empty()) return;
    const Node node = pick(nodes);
    const std::size_t slot = below(std::max<std::size_t>(node.input_count(), 1));
    switch (below(14)) {
      case 0:
        return model.set_opset(
            "", 7 + static_cast<int>(below(static_cast<std::size_t>(newest_opset() - 6))));
      case 1:
        return node.set_input(below(node.input_count() + 1), pick(nodes).input(below(3)));
      case 2:
        return node.set_operator(pick(nodes).op_type());
      case 3:
      case 4:
      case 5:
        return change_attribute(node);
      case 6:
        return graph.add_output(below(4) == 0 ? node.input(slot) : node.output());
      case 7:
        return node.set_input(slot, pick(nodes).output());
      case 8:
      case 9:
        return change_input(model.graph());
      default:
        return node.set_input(slot, Builder::before(node).constant(tensor_like(node.input(slot))));
    }
  }

 private:
  std::size_t below(std::size_t count) { return random_() % count; }
  template <class List>
  typename List::value_type pick(const List& list) {
    return list[below(list.size())];
  }

  std::int64_t integer() {
    constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
    constexpr auto extremes = std::to_array<std::int64_t>(
        {most, -most - 1, most / 2 + 1, 1LL << 31, -(1LL << 31), 1LL << 32, 1 << 20, 1000});
    return below(3) == 0 ? pick(extremes) : static_cast<std::int64_t>(below(11)) - 4;
  }

  double real() {
    using Limits = std::numeric_limits<double>;
    constexpr std::array extremes{
        Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN(), 1e-30, 1e30, 0.5};
    return below(3) == 0 ? pick(extremes) : static_cast<double>(integer());
  }

  void change_list(Ints& list) {
    if (list.empty() || below(6) == 0) return list.push_back(integer());
    if (below(6) == 0) return list.pop_back();
    list[below(list.size())] = integer();
  }

  DataType element_type() { return static_cast<DataType>(1 + below(16)); }

  void change_input(const Graph& graph) {
    const std::vector<Value> inputs = graph.required_inputs();
    if (inputs.empty()) return;
    const Value picked = pick(inputs);
    const Type& old = picked.type();
    if (!old.is_tensor()) return;
    if (below(4) == 0) {
      // Inputs of one type mostly meet in one operator, so they change together.
      const DataType before = old.dtype();
      const DataType dtype = element_type();
      for (const Value& input : inputs) {
        if (input.type().is_tensor() && input.dtype() == before)
          input.set_type(input.type().with_dtype(dtype));
      }
      return;
    }
    if (below(12) == 0) return picked.set_type(old.with_shape(std::nullopt));
    Shape shape = old.shape().value_or(Shape());
    const Dim dim = below(4) == 0 ? Dim("N") : Dim(std::max<std::int64_t>(integer(), 0));
    if (shape.empty() || below(6) == 0) {
      shape.insert(shape.begin(), dim);
    } else if (below(6) == 0) {
      shape.erase(shape.begin());
    } else {
      shape[below(shape.size())] = dim;
    }
    picked.set_type(old.with_shape(shape));
  }

  void change_attribute(const Node& node) {
    if (node.attributes().empty()) return node.set_attribute({"axis", integer()});
    const Attribute old = pick(node.attributes());
    if (below(8) == 0) return node.remove_attribute(old.name());
    if (old.get_if<float>()) return node.set_attribute({old.name(), real()});
    if (old.get_if<std::int64_t>()) return node.set_attribute({old.name(), integer()});
    if (const Ints* list = old.get_if<Ints>()) {
      Ints changed = *list;
      change_list(changed);
      node.set_attribute({old.name(), changed});
    }
  }

  // A constant for an input, mostly of the same type and shape, so that kernels are reached.
  Tensor tensor_like(const Value& input) {
    const auto old = input ? input.constant() : std::nullopt;
    const Type type = old ? old->type() : input ? input.type() : Type();
    const bool keeps_type = type.dtype() != DataType::undefined && below(8) != 0;
    const DataType dtype = keeps_type ? type.dtype() : element_type();
    Ints dims = type.sizes().value_or(Ints{2, 3});
    if (below(4) == 0) change_list(dims);
    double count = 1;
    for (const std::int64_t size : dims) count *= static_cast<double>(size);
    if (std::isnan(count) || count < 0 || count > 512) return Tensor::scalar(real(), dtype);
    std::vector<double> values = old ? old->to_doubles() : std::vector<double>();
    values.resize(static_cast<std::size_t>(count), 1);
    if (!values.empty()) values[below(values.size())] = real();
    return Tensor::of_doubles(dtype, dims, values);
  }

  std::minstd_rand random_;
};

}  // namespace

std::optional<std::string> mutate_graph(std::string_view input, unsigned seed) {
  std::optional<std::string> changed;
  accepts([&] {
    Model model = from_bytes(std::string(input));
    GraphMutator(seed).mutate(model);
    changed = to_bytes(model);
  });
  return changed;
}

}  // namespace onnx_surgeon::fuzz
