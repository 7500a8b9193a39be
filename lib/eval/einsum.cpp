// Einsum, as one loop over every label.

#include <algorithm>
#include <map>
#include <string>

#include "eval/kernels.h"
#include "eval/layout.h"
#include "eval/numbers.h"

namespace onnx_surgeon::eval {
namespace {

/// One label an axis: a letter, or for the axes of an ellipsis ... -3, -2, -1.
using Labels = Ints;

constexpr std::string_view ellipsis = "...";

Labels parse_term(std::string_view term, std::int64_t ellipsis_rank) {
  Labels labels;
  const std::size_t dots = term.find(ellipsis);
  for (std::size_t i = 0; i < term.size(); ++i) {
    if (i == dots) {
      for (std::int64_t label = -ellipsis_rank; label < 0; ++label) labels.push_back(label);
      i += ellipsis.size() - 1;
      continue;
    }
    const char letter = term[i];
    require((letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z'),
            "the equation is malformed");
    labels.push_back(letter);
  }
  return labels;
}

struct Equation {
  std::vector<Labels> inputs;
  Labels output;
  std::map<std::int64_t, std::int64_t> sizes;
};

void add_operand(Equation& equation, std::string_view term, const Ints& dims) {
  const std::int64_t letters = std::ssize(term) - std::ssize(ellipsis);
  const Labels labels = parse_term(term, std::ssize(dims) - letters);
  require(labels.size() == dims.size(), "the equation does not match an input's rank");
  for (std::size_t i = 0; i < dims.size(); ++i) {
    std::int64_t& size = equation.sizes.emplace(labels[i], dims[i]).first->second;
    require(size == dims[i] || (labels[i] < 0 && (size == 1 || dims[i] == 1)),
            "a label has two sizes");
    if (size == 1) size = dims[i];
  }
  equation.inputs.push_back(labels);
}

Equation parse_equation(std::string text, const std::vector<Tensor>& operands) {
  std::erase(text, ' ');
  const std::size_t arrow = text.find("->");
  const std::string terms = text.substr(0, arrow) + ",";
  require(std::count(terms.begin(), terms.end(), ',') == std::ssize(operands),
          "the equation does not have one term for each input");
  Equation equation;
  std::size_t start = 0;
  for (const Tensor& operand : operands) {
    const std::size_t comma = terms.find(',', start);
    add_operand(equation, terms.substr(start, comma - start), operand.dims());
    start = comma + 1;
  }
  if (arrow != std::string::npos) {
    const std::int64_t lowest = equation.sizes.empty() ? 0 : equation.sizes.begin()->first;
    equation.output = parse_term(text.substr(arrow + 2), -lowest);
    require(lowest >= 0 || text.find(ellipsis, arrow) != std::string::npos,
            "the result lacks the inputs' ellipsis");
    return equation;
  }
  for (const auto& [label, size] : equation.sizes) {
    if (label < 0 || std::count(terms.begin(), terms.end(), label) == 1) {
      equation.output.push_back(label);
    }
  }
  return equation;
}

/// How far each of the equation's labels moves in an array whose axes are `labels`.
Ints label_strides(const Equation& equation, const Labels& labels, const Ints& dims) {
  const Ints strides = strides_of(dims);
  Ints result;
  for (const auto& [label, size] : equation.sizes) {
    result.push_back(0);
    for (std::size_t i = 0; i < labels.size(); ++i) {
      if (labels[i] == label && dims[i] != 1) result.back() += strides[i];
    }
  }
  return result;
}

Results fold_einsum(Call& call) {
  const DataType dtype = call.input(0).dtype();
  require(is_real(dtype) || is_whole(dtype), "it takes numbers");
  std::vector<Tensor> operands;
  operands.reserve(call.input_count());
  for (std::size_t i = 0; i < call.input_count(); ++i) operands.push_back(call.input_like_first(i));
  const Equation equation = parse_equation(std::string(call.text("equation", "")), operands);
  Ints dims;
  for (const std::int64_t label : equation.output) {
    require(equation.sizes.contains(label) &&
                std::count(equation.output.begin(), equation.output.end(), label) == 1,
            "the equation's result is malformed");
    dims.push_back(equation.sizes.at(label));
  }
  Ints sizes;
  for (const auto& [label, size] : equation.sizes) sizes.push_back(size);
  const auto terms = static_cast<double>(element_count(sizes));
  call.spend(terms * static_cast<double>((operands.size() + 1) * (sizes.size() + 1)));
  Reals result = zeros_for(call, dtype, dims);
  if (terms == 0) return from_reals(call, dtype, std::move(dims), result);

  const std::vector<Reals> factors = exact_factors(operands, terms);
  const Ints result_strides = label_strides(equation, equation.output, dims);
  std::vector<Ints> strides(operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    strides[i] = label_strides(equation, equation.inputs[i], operands[i].dims());
  }
  Ints index(sizes.size());
  do {
    double term = 1;
    for (std::size_t i = 0; i < factors.size(); ++i)
      term *= factors[i][offset_of(index, strides[i])];
    result[offset_of(index, result_strides)] += term;
  } while (advance(index, sizes));
  return from_reals(call, dtype, std::move(dims), result);
}

}  // namespace

void add_einsum(Kernels& kernels) { kernels.add("Einsum", {12}, fold_einsum); }

}  // namespace onnx_surgeon::eval
