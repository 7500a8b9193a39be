// Scatters with a reduction. Every update is compared with every place that it might
// go to, and those that belong there are reduced; so the sizes must be fixed, and modest.

#include <limits>
#include <map>

#include "families.h"

namespace onnx_surgeon::repairs {
namespace {

struct ScatterReduction {
  const char* combine;
  const char* reduce;
  double neutral;
};

std::optional<ScatterReduction> reduction_of(const Node& scatter) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  static const std::map<std::string, ScatterReduction> reductions{
      {"add", {"Add", "ReduceSum", 0}},
      {"mul", {"Mul", "ReduceProd", 1}},
      {"max", {"Max", "ReduceMax", -infinity}},
      {"min", {"Min", "ReduceMin", infinity}}};
  const auto found = reductions.find(scatter.string_attribute("reduction", "none"));
  return found == reductions.end() ? std::nullopt : std::optional(found->second);
}

/// In double, so that no product overflows.
double elements_in(const Ints& sizes, std::size_t first, std::size_t end) {
  double count = 1;
  for (std::size_t axis = first; axis < end; ++axis) count *= static_cast<double>(sizes[axis]);
  return count;
}

/// The updates and their places have one more axis than the data, `axis`, along which they vary;
/// the next one, of size 1, is where they go.
struct LinedUpUpdates {
  Value updates;
  Value places;
  std::size_t axis;
  /// The shape of the data, as the places see it.
  Ints data;
};

LinedUpUpdates line_up_elements(const Node& node, const Ints& data, const Ints& indices,
                                Formula& f) {
  const auto axis = normalize_axis(node.int_attribute("axis", 0), data.size());
  Ints whole = data;
  if (axis && indices.size() == data.size()) whole[*axis] = indices[*axis];
  if (!axis || whole != indices)
    throw Error(ErrorCode::unsupported, "its indices cover only a part of the other axes");
  const Ints next{static_cast<std::int64_t>(*axis) + 1};
  const Value places =
      f.op("Mod", {f.cast(node.input(1), DataType::int64), f.integer(data[*axis])});
  return {f.unsqueeze(node.input(2), next), f.unsqueeze(places, next), *axis, data};
}

LinedUpUpdates line_up_slices(const Node& node, const Ints& data, const Ints& indices, Formula& f) {
  const auto depth = static_cast<std::size_t>(indices.empty() ? 0 : indices.back());
  if (depth < 1 || depth > data.size())
    throw Error(ErrorCode::unsupported, "its indices do not fit");
  Ints strides;
  for (std::size_t axis = 1; axis <= depth; ++axis)
    strides.push_back(static_cast<std::int64_t>(elements_in(data, axis, depth)));
  const Ints sizes(data.begin(), data.begin() + indices.back());
  const Value rows = f.reshape(node.input(1), {-1, 1, indices.back()});
  const Value offsets = f.op("Mul", {f.op("Mod", {rows, f.integers(sizes)}), f.integers(strides)});
  const auto slice = static_cast<std::int64_t>(elements_in(data, depth, data.size()));
  return {f.reshape(node.input(2), {-1, 1, slice}),
          f.op("ReduceSum", {offsets}, {{"axes", Ints{2}}}),
          0,
          {strides.front() * data.front(), slice}};
}

Outcome scatter_by_comparing(const Node& node, Patch& patch) {
  const Inference& facts = patch.facts();
  const auto reduction = reduction_of(node);
  const DataType dtype = facts.dtype(node.input(0));
  if (!reduction || !(is_floating(dtype) || is_integer(dtype))) return no_match;
  const auto data = facts.type(node.input(0)).sizes();
  const auto indices = facts.type(node.input(1)).sizes();
  const auto updates = facts.type(node.input(2)).sizes();
  if (!data || !indices || !updates) return decline("its sizes are not fixed");
  const double update_count = elements_in(*updates, 0, updates->size());
  if (update_count == 0) return patch.replace(node, node.input(0));
  const double data_count = elements_in(*data, 0, data->size());
  const auto limit = static_cast<double>(most_table_elements);
  const auto too_large = [] {
    return decline("comparing each update with each place takes too much memory");
  };
  if (data_count == 0 || data_count > limit) return too_large();

  Formula f(patch);
  const LinedUpUpdates lined = node.is("ScatterND") ? line_up_slices(node, *data, *indices, f)
                                                    : line_up_elements(node, *data, *indices, f);
  const std::int64_t length = lined.data[lined.axis];
  if (update_count * static_cast<double>(length) > limit) return too_large();
  Ints along(lined.data.size() - lined.axis, 1);
  along.front() = length;
  const Value all_places =
      f.constant(Tensor::of(along, counting(static_cast<std::size_t>(length))));
  const Value belongs = patch.op("Equal", {lined.places, all_places});
  const Value spread =
      patch.op("Where", {belongs, lined.updates, f.real(reduction->neutral, dtype)});
  Value reduced =
      patch.op(reduction->reduce, {spread},
               {{"axes", Ints{static_cast<std::int64_t>(lined.axis)}}, {"keepdims", 0}});
  if (lined.data != *data) reduced = f.reshape(reduced, *data);
  return patch.replace(node, patch.op(reduction->combine, {node.input(0), reduced}));
}

}  // namespace

void add_scattering(Repairs& repairs) {
  repairs.push_back(
      {{"scatter-by-comparing", {"ScatterND", "ScatterElements"}, scatter_by_comparing},
       "compare its indices with every place, and reduce"});
}

}  // namespace onnx_surgeon::repairs
