// Motifs that compute with sizes, or choose and repeat at run time.

#include "sketch.h"

namespace onnx_surgeon::test {
namespace {

Value size_list(Sketch& s, Value x, std::int64_t axis) {
  if (s.opset() >= 15 && s.percent(20)) {
    return s.op("Shape", {x}, {{"start", s.spelt(axis, s.rank(x))}, {"end", axis + 1}});
  }
  const Value sizes = s.op("Shape", {x});
  if (s.percent(25)) return s.op("Slice", {sizes}, {{"starts", {axis}}, {"ends", {axis + 1}}});
  if (s.percent(30)) return s.op("Gather", {sizes, s.ints({s.spelt(axis, s.rank(x))})});
  Value size = s.op("Gather", {sizes, s.index(s.spelt(axis, s.rank(x)))});
  if (s.percent(15)) {
    size = s.op("Cast", {size}, {{"to", s.pick({DataType::int32, DataType::float32})}});
    size = s.op("Cast", {size}, {{"to", DataType::int64}});
  }
  return s.op("Unsqueeze", {size}, {{"axes", {0}}});
}

Value any_size(Sketch& s) {
  const Value x = s.operand(1);
  return size_list(s, x, s.between(0, s.rank(x) - 1));
}

Value as_float(Sketch& s, Value x) { return s.op("Cast", {x}, {{"to", DataType::float32}}); }

// The sizes in another order, some multiplied together or left for Reshape to work out.
Value computed_reshape(Sketch& s) {
  const Value x = s.operand(1);
  Ints order = s.permutation(s.rank(x));
  if (s.percent(60)) std::iota(order.begin(), order.end(), 0);
  std::vector<Value> sizes;
  for (const std::int64_t axis : order) {
    const Value size = size_list(s, x, axis);
    if (!sizes.empty() && s.percent(25)) {
      sizes.back() = s.op("Mul", {sizes.back(), size});
    } else {
      sizes.push_back(size);
    }
  }
  if (s.percent(40)) sizes[s.between(0, std::ssize(sizes) - 1)] = s.ints({-1});
  if (s.percent(20)) sizes.insert(sizes.begin() + s.between(0, 1), s.ints({1}));
  Attributes attributes;
  if (s.opset() >= 14 && s.percent(20)) attributes.emplace_back("allowzero", 1);
  const Value source = s.percent(30) ? random_transpose(s, x) : x;
  return s.op("Reshape", {source, s.op("Concat", sizes, {{"axis", 0}})}, attributes);
}

// Integer division and remainders round differently for negative numbers.
Value size_formula(Sketch& s) {
  Value size = any_size(s);
  do {
    const Value number = s.ints({s.pick({-3, -2, -1, 1, 2, 2, 3, 4})});
    if (s.percent(30)) {
      size = s.op(s.pick({"Div", "Div", "Mod"}), {size, number});
    } else {
      const char* op_type = s.pick(
          {"Add", "Sub", "Mul", s.opset() >= 12 ? "Max" : "Add", s.opset() >= 12 ? "Min" : "Sub"});
      size = s.commuted(op_type, size, s.percent(35) ? any_size(s) : number);
    }
  } while (s.percent(55));
  return size;
}

Value size_test(Sketch& s) {
  const Value other = s.percent(40) ? any_size(s) : s.ints({s.between(-1, 3)});
  const Value size = s.percent(50) ? size_formula(s) : any_size(s);
  const Value holds = s.commuted(s.pick({"Equal", "Less", "Greater"}), size, other);
  return s.percent(20) ? s.op("Not", {holds}) : holds;
}

Value size_arithmetic(Sketch& s) {
  Value sizes = size_formula(s);
  if (s.percent(40)) sizes = s.op("Where", {size_test(s), sizes, any_size(s)});
  if (s.percent(50)) sizes = s.op("Concat", {sizes, any_size(s), size_formula(s)}, {{"axis", 0}});
  return s.op("Sin", {as_float(s, sizes)});
}

Value computed_extent(Sketch& s) {
  const Value x = s.operand(1);
  const auto scalar = [&](Value list) { return s.op("Squeeze", {list}, {{"axes", {0}}}); };
  switch (s.between(0, 3)) {
    case 0: {
      const Value axis = s.ints({s.between(0, s.rank(x) - 1)});
      const Value start = s.percent(50) ? s.ints({0}) : size_formula(s);
      return s.op("Slice", {x, start, s.percent(50) ? any_size(s) : size_formula(s), axis});
    }
    case 1: {
      const Value first = s.index(s.between(-1, 2));
      return as_float(s, s.op("Range", {first, scalar(any_size(s)), s.index(s.between(1, 2))}));
    }
    case 2: {
      const Value mean = s.op("ReduceMean", {x}, {{"axes", {s.between(0, s.rank(x) - 1)}}});
      return s.op("Expand", {s.percent(60) ? mean : s.weight({}), s.op("Shape", {x})});
    }
    default:
      return s.commuted(s.pick({"Add", "Mul"}), s.op("ConstantOfShape", {s.op("Shape", {x})}),
                        s.percent(50) ? x : s.weight({}));
  }
}

// Two dynamic sizes meet by broadcasting, so either may be the 1.
Value broadcast(Sketch& s) {
  const auto row = [&](Value x) { return s.op("Reshape", {x, s.ints({-1})}); };
  const Value x = s.operand(1);
  const Value head = s.op("Slice", {row(s.operand()), s.ints({0}), s.ints({1})});
  const Value sum = s.commuted(s.pick({"Add", "Mul"}), head, x);
  return s.op("Reshape", {sum, s.op("Shape", {s.percent(50) ? x : sum})});
}

// As many elements as the data decides.
Value selection(Sketch& s) {
  const Value row = s.op("Reshape", {s.exact_operand(), s.ints({-1})});
  const Value mask = s.op("Greater", {row, s.scalar(s.pick({-1, 0, 1}))});
  const Value kept = s.op("Compress", {row, mask}, {{"axis", 0}});
  const Value sizes = s.op("Concat", {s.ints({1}), s.op("Shape", {kept})}, {{"axis", 0}});
  const Value padded = s.op("Concat", {kept, s.weight({1})}, {{"axis", 0}});
  return s.op("Add", {padded, as_float(s, s.op("Gather", {sizes, s.index(1)}))});
}

Value inner_result(Sketch& s) {
  if (s.percent(15)) return s.percent(50) ? s.operand() : s.weight({2});
  if (s.percent(40)) s.add_motif(s.next());
  return s.add_motif(s.next());
}

Value condition(Sketch& s) {
  if (s.percent(35)) return s.constant(Tensor::scalar(s.percent(50), DataType::boolean));
  if (s.percent(60)) return size_test(s);
  const Value largest = s.op("ReduceMax", {s.exact_operand()}, {{"keepdims", 0}});
  return s.op("Greater", {largest, s.scalar(1.2)});
}

Value branches(Sketch& s) {
  if (s.depth() >= 2) return s.operand();
  const Node choice = s.node({"If", {condition(s)}});
  const bool keeps_shape = s.percent(40);
  const Value x = s.operand();
  for (const char* name : {"then_branch", "else_branch"}) {
    s.fill_subgraph(choice.add_subgraph(name), [&] {
      if (keeps_shape) return std::vector{s.percent(30) ? x : activation(s, x)};
      return std::vector{s.op("Flatten", {inner_result(s)}, {{"axis", 0}})};
    });
  }
  return choice.output();
}

// The carried row may grow, so its size in the body is not the size that it starts with.
Value loop(Sketch& s) {
  if (s.depth() >= 2) return s.operand();
  const Value start = s.op("Reshape", {s.operand(), s.ints({-1})});
  const Value go = s.constant(Tensor::scalar(s.percent(90), DataType::boolean));
  const Node repeat = s.node({"Loop", {s.index(s.between(0, 3)), go, start}});
  Graph& body = repeat.add_subgraph("body");
  const Value turn = body.add_input(body.unique_name("turn"), {DataType::int64, Shape()});
  const Value again = body.add_input(body.unique_name("again"), {DataType::boolean, Shape()});
  const Value row = body.add_input(body.unique_name("row"), {DataType::float32, Shape(1)});
  s.fill_subgraph(body, [&] {
    const Value total = s.op("ReduceSum", {s.op("Tanh", {inner_result(s)})}, {{"keepdims", 0}});
    const Value count = as_float(s, s.op("Add", {s.op("Shape", {row}), turn}));
    const Value step = s.op("Add", {s.op("Tanh", {total}), s.op("Sin", {count})});
    const Value next =
        s.percent(50) ? s.op("Add", {row, step}) : s.op("Concat", {row, step}, {{"axis", 0}});
    return std::vector{again, s.percent(10) ? row : next};
  });
  return s.op("Reshape", {repeat.output(), s.percent(50) ? s.ints({-1}) : s.ints({1, -1})});
}

}  // namespace

std::vector<Motif> dynamic_motifs() {
  return {computed_reshape, computed_reshape, size_arithmetic,
          computed_extent,  broadcast,        selection,
          branches,         branches,         loop};
}

}  // namespace onnx_surgeon::test
