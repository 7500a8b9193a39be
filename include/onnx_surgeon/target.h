#pragma once

// What a consumer of models accepts. docs/targets.md describes the files and their keys.

#include <cstddef>
#include <filesystem>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "onnx_surgeon/type.h"

namespace onnx_surgeon {

/// An empty set allows anything.
struct TypeSet {
  std::vector<DataType> elements{};
  /// Sequences, optionals and maps.
  std::vector<Type::Kind> containers{};

  bool empty() const { return elements.empty() && containers.empty(); }
};

/// Both ends belong to it.
struct Bounds {
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
};

struct OpsetRange {
  int oldest = 1;
  int newest = std::numeric_limits<int>::max();

  bool contains(int opset) const { return oldest <= opset && opset <= newest; }
};

struct InputRule {
  TypeSet types{};
  Ints ranks{};
  /// For each axis, from the first.
  std::vector<Bounds> sizes{};
  bool omitted = false;
  /// A weight or a Constant's result.
  bool stored = false;
  /// It follows from constants and fixed shapes.
  bool constant = false;
  /// It follows from weights and shapes, and not from the elements of an input.
  bool shapes_only = false;
  bool fixed_shape = false;
  /// The other input whose shape it must have.
  std::optional<std::size_t> same_shape_as{};
  /// The two may differ along the axis that the node's attribute `axis` names.
  bool except_axis = false;
  std::optional<std::size_t> max_elements{};
  /// Only the second axis of the node's result may be longer than 1 in it.
  bool per_channel = false;
  std::optional<double> value{};
  std::optional<Bounds> bounds{};
  /// The earlier step of the pattern whose result this must be.
  std::optional<std::size_t> from{};
};

struct AttributeRule {
  /// An allowed setting: one word, or some numbers.
  struct Choice {
    std::string word{};
    std::vector<double> numbers{};
  };

  std::string name;
  std::vector<Choice> choices{};
  std::optional<Bounds> bounds{};
  bool omitted = false;
};

struct OperatorRule {
  /// "Op" or "domain::Op". The domain * is any.
  std::vector<std::string> op_types{};
  OpsetRange opsets{};
  /// What the first input must be, besides `inputs[0]`.
  InputRule data{};
  std::vector<InputRule> inputs{};
  std::map<std::string, TypeSet> type_variables{};
  TypeSet output_types{};
  std::vector<AttributeRule> attributes{};
  std::optional<std::size_t> max_outputs{};
  /// Whether its result may be a list of sizes, worked out from shapes.
  bool size_lists = true;
  std::string note{};
  /// Only a step of a pattern can be.
  bool optional = false;
};

struct FusionRule {
  std::string name;
  /// Each after the first has an input that comes `from` an earlier one.
  std::vector<OperatorRule> steps;
};

/// What one consumer accepts. The fields are the keys of a target's file.
struct Target {
  std::string name{};
  /// What it describes, and how it was compared with that.
  std::string release{};
  std::string checked{};
  /// Of the functions that `partition` makes, and whether neighbouring matches share one.
  std::string domain{};
  bool merge = true;

  /// By domain; ONNX's own is empty.
  std::map<std::string, OpsetRange> opsets{};
  std::optional<int> ir_version{};
  bool functions = false;
  bool sorted_nodes = false;
  TypeSet types{};
  TypeSet io_types{};
  TypeSet io_only_types{};
  std::optional<std::size_t> max_rank{};
  bool open_sizes = true;
  bool data_dependent_sizes = true;
  bool sizes_from_floats = true;

  /// Whether ONNX's own operators need no rule, unless they are among those it is `without`.
  bool standard_operators = false;
  std::vector<OperatorRule> operators{};
  /// Operators that it lacks, each with a note or an empty string.
  std::map<std::string, std::string> without{};
  /// In the order to try them.
  std::vector<FusionRule> patterns{};
};

/// The names of the targets that are built in.
ONNX_SURGEON_API std::vector<std::string> builtin_targets();

/// Reads a YAML file, or the target of that name that is built in.
ONNX_SURGEON_API Target load_target(const std::filesystem::path& name_or_file);

}  // namespace onnx_surgeon
