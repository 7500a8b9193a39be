#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "onnx_surgeon/graph.h"

namespace onnx_surgeon {

namespace detail {
struct ModelData;
}

/// An imported operator set. ONNX's own has the empty domain.
struct Opset {
  std::string domain;
  int version = 0;
  bool operator==(const Opset&) const = default;
};

/// An operator that a model defines for itself. Its model owns it.
class ONNX_SURGEON_API Function {
 public:
  Function(const Function&) = delete;
  Function& operator=(const Function&) = delete;

  const std::string& domain() const;
  const std::string& name() const;
  const std::string& overload() const;
  /// The body also holds the function's metadata.
  Graph& body() const;

  const std::vector<Opset>& opsets() const;
  void set_opset(std::string_view domain, int version);
  void remove_opset(std::string_view domain);

  /// The attributes that have no default, and those that have one.
  const std::vector<std::string>& attribute_names() const;
  const Attributes& attribute_defaults() const;
  void set_attributes(std::vector<std::string> names, Attributes defaults);

 protected:
  Function() = default;
  ~Function() = default;
};

/// Who made a model, and what they call it.
struct Provenance {
  std::string producer_name{};
  std::string producer_version{};
  std::string domain{};
  std::int64_t model_version = 0;
  bool operator==(const Provenance&) const = default;
};

/// A graph with its functions and metadata. Separate models can be used from separate threads.
class ONNX_SURGEON_API Model {
 public:
  /// An empty model, with the oldest IR version that suits `opset`.
  explicit Model(int opset = 17);
  Model(Model&& other) noexcept;
  Model& operator=(Model&& other) noexcept;
  ~Model();
  /// An independent copy that shares the weights' bytes.
  Model clone() const;

  Graph& graph() const;
  /// Every graph: the main one, function bodies, and subgraphs, each after the one around it.
  std::vector<Graph*> graphs() const;

  int ir_version() const;
  /// Raises the IR version if it is lower. Weights listed as inputs in IR version 3 stay constants.
  void require_ir_version(int version);

  const std::vector<Opset>& opsets() const;
  /// The version imported for `domain`, or 0.
  int opset(std::string_view domain = "") const;
  /// Changes the import alone, raising the IR version if the opset needs it. The pass `set_opset`
  /// converts the nodes too.
  void set_opset(std::string_view domain, int version);
  void remove_opset(std::string_view domain);

  std::vector<Function*> functions() const;
  /// The function that `call` runs, or null.
  Function* find_function(const Node& call) const;
  /// Adds an empty function that imports what the model does, and raises the IR version to suit.
  Function& add_function(std::string domain, std::string name, std::string overload = "");
  void remove_function(Function& function);

  const Provenance& provenance() const;
  void set_provenance(Provenance provenance);
  const Metadata& metadata() const;
  void set_metadata(Metadata metadata);

 private:
  friend struct detail::Access;
  std::unique_ptr<detail::ModelData> data_;
};

/// Undoes every edit made during its life, unless committed. Transactions nest.
class ONNX_SURGEON_API Transaction {
 public:
  explicit Transaction(Model& model);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  detail::ModelData* model_;
  std::size_t start_;
};

}  // namespace onnx_surgeon
