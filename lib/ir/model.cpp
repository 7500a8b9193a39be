#include <algorithm>
#include <array>

#include "ir/edit.h"
#include "onnx_surgeon/ir_version.h"
#include "onnx_surgeon/version.h"

namespace onnx_surgeon {

using namespace detail;

namespace {

bool same_domain(std::string_view a, std::string_view b) {
  return a == b || (is_standard_domain(a) && is_standard_domain(b));
}

int oldest_ir_version_for(int opset) {
  return ir_version_for_opset(opset).value_or(newest_known_ir_version);
}

void set_import(ModelData& model, std::vector<Opset>& imports, std::string_view domain,
                int version) {
  if (version < 1) throw Error(ErrorCode::invalid_argument, "an opset's version starts at 1");
  if (imported_version(imports, domain) == version) return;
  auto changed = imports;
  for (Opset& opset : changed) {
    if (same_domain(opset.domain, domain)) opset.version = version;
  }
  if (imported_version(changed, domain) == 0) changed.push_back({std::string(domain), version});
  assign(model, imports, std::move(changed));
}

void remove_import(ModelData& model, std::vector<Opset>& imports, std::string_view domain) {
  auto changed = imports;
  if (std::erase_if(changed, [&](const Opset& o) { return same_domain(o.domain, domain); }) > 0) {
    assign(model, imports, std::move(changed));
  }
}

void collect_graphs(GraphData& graph, std::vector<Graph*>& found) {
  found.push_back(&graph);
  if (graph.model_data->graphs.size() == 1) return;
  for (const NodeData* node = graph.first; node; node = node->next) {
    for_each_subgraph(*node, [&](GraphData& inner) { collect_graphs(inner, found); });
  }
}

}  // namespace

std::string_view version() { return ONNX_SURGEON_VERSION; }

std::optional<int> ir_version_for_opset(int opset, std::string_view domain) {
  // From ONNX's table of releases: the first standard opset of each IR version from 4 on, and the
  // IR version of each opset of ai.onnx.ml.
  constexpr std::array first_opsets{9, 10, 11, 12, 15, 19, 21, 23, 24, 25, 28};
  constexpr std::array for_ml_opsets{3, 6, 8, 9, 10};
  static_assert(3 + first_opsets.size() == newest_known_ir_version);
  if (is_standard_domain(domain) && opset <= newest_known_opset) {
    return 3 +
           static_cast<int>(std::ranges::upper_bound(first_opsets, opset) - first_opsets.begin());
  }
  if (domain == "ai.onnx.ml" && opset >= 1 && opset <= std::ssize(for_ml_opsets)) {
    return for_ml_opsets.at(static_cast<std::size_t>(opset) - 1);
  }
  return std::nullopt;
}

std::optional<std::string> Metadata::find(std::string_view key) const {
  const auto found = std::ranges::find(properties, key, [](const auto& p) { return p.first; });
  return found == properties.end() ? std::nullopt : std::optional(found->second);
}

int detail::imported_version(const std::vector<Opset>& imports, std::string_view domain) {
  // Backwards, because ONNX and its runtimes let the last of several imports win.
  for (auto at = imports.rbegin(); at != imports.rend(); ++at) {
    if (same_domain(at->domain, domain)) return at->version;
  }
  return 0;
}

void detail::require_import(GraphData& graph, std::string_view domain) {
  if (graph.opset(domain) != 0) return;
  Model& model = graph.model();
  if (model.opset(domain) == 0) model.set_opset(domain, is_standard_domain(domain) ? 17 : 1);
  if (Function* function = graph.function()) function->set_opset(domain, model.opset(domain));
}

const std::string& Function::domain() const { return std::get<0>(data_of(*this).key); }
const std::string& Function::name() const { return std::get<1>(data_of(*this).key); }
const std::string& Function::overload() const { return std::get<2>(data_of(*this).key); }
Graph& Function::body() const { return *static_cast<const FunctionData&>(*this).graph; }
const std::vector<Opset>& Function::opsets() const { return data_of(*this).imports; }
const std::vector<std::string>& Function::attribute_names() const { return data_of(*this).names; }
const Attributes& Function::attribute_defaults() const { return data_of(*this).defaults; }

void Function::set_opset(std::string_view domain, int version) {
  set_import(data_of(body().model()), data_of(*this).imports, domain, version);
}

void Function::remove_opset(std::string_view domain) {
  remove_import(data_of(body().model()), data_of(*this).imports, domain);
}

void Function::set_attributes(std::vector<std::string> names, Attributes defaults) {
  Model& model = body().model();
  for (const Attribute& attribute : defaults) require_plain_attribute(attribute);
  if (!defaults.empty()) model.require_ir_version(9);
  assign(data_of(model), data_of(*this).names, std::move(names));
  assign(data_of(model), data_of(*this).defaults, std::move(defaults));
}

Model::Model(int opset) : data_(std::make_unique<ModelData>()) {
  data_->owner = this;
  data_->main = &new_graph(*data_, nullptr);
  data_->main->label = "main";
  data_->ir_version = oldest_ir_version_for(opset);
  data_->imports = {{"", opset}};
}

Model::Model(Model&& other) noexcept { *this = std::move(other); }

Model& Model::operator=(Model&& other) noexcept {
  data_ = std::move(other.data_);
  if (data_) data_->owner = this;
  return *this;
}

Model::~Model() = default;

Model Model::clone() const {
  const ModelData& source = data_of(*this);
  Model copy;
  ModelData& target = *copy.data_;
  target.imports = source.imports;
  ValueMap values;
  copy_graph(*source.main, *target.main, values);
  for (const Function* function : functions()) {
    const FunctionData& old = data_of(*function);
    FunctionData& made = data_of(copy.add_function(old.domain(), old.name(), old.overload()));
    made.imports = old.imports;
    made.names = old.names;
    made.defaults = old.defaults;
    copy_graph(*old.graph, *made.graph, values);
  }
  target.ir_version = source.ir_version;
  target.imports = source.imports;
  target.provenance = source.provenance;
  target.notes = source.notes;
  target.name_counter = std::max(target.name_counter, source.name_counter);
  target.edited = source.edited;
  target.processed = source.processed;
  target.came_external = source.came_external;
  target.has_training_info = source.has_training_info;
  target.expands_too_far = source.expands_too_far;
  target.origin = source.origin;
  target.sources = source.sources;
  return copy;
}

Graph& Model::graph() const { return *data_of(*this).main; }
int Model::ir_version() const { return data_of(*this).ir_version; }
const std::vector<Opset>& Model::opsets() const { return data_of(*this).imports; }
int Model::opset(std::string_view domain) const { return imported_version(opsets(), domain); }
const Provenance& Model::provenance() const { return data_of(*this).provenance; }
const Metadata& Model::metadata() const { return data_of(*this).notes.metadata; }

std::vector<Graph*> Model::graphs() const {
  std::vector<Graph*> found;
  collect_graphs(*data_of(*this).main, found);
  for (const Function* function : functions()) collect_graphs(data_of(function->body()), found);
  return found;
}

void Model::require_ir_version(int version) {
  if (ir_version() < version) assign(*data_, data_->ir_version, version);
}

void Model::set_opset(std::string_view domain, int version) {
  if (version > 0 && version == opset(domain)) return;
  set_import(*data_, data_of(*this).imports, domain, version);
  if (is_standard_domain(domain)) require_ir_version(oldest_ir_version_for(version));
}

void Model::remove_opset(std::string_view domain) {
  remove_import(data_of(*this), data_->imports, domain);
}

std::vector<Function*> Model::functions() const {
  std::vector<Function*> found;
  for (const auto& function : data_of(*this).functions) {
    if (!function->graph->erased) found.push_back(function.get());
  }
  return found;
}

Function* Model::find_function(const Node& call) const {
  const auto& known = data_of(*this).functions_by_key;
  if (known.empty()) return nullptr;
  const auto found = known.find({call.domain(), call.op_type(), call.overload()});
  return found == known.end() || found->second->graph->erased ? nullptr : found->second;
}

Function& Model::add_function(std::string domain, std::string name, std::string overload) {
  ModelData& model = data_of(*this);
  const FunctionData::Key key{domain, name, overload};
  const auto taken = model.functions_by_key.find(key);
  if (taken != model.functions_by_key.end() && !taken->second->graph->erased) {
    throw Error(ErrorCode::invalid_edit, "the model has a function " + quote(name) + " already");
  }
  require_ir_version(overload.empty() ? 8 : 10);
  begin_edit(model);
  FunctionData& function = *model.functions.emplace_back(std::make_unique<FunctionData>());
  function.key = {std::move(domain), std::move(name), std::move(overload)};
  function.imports = model.imports;
  function.graph = &new_graph(model, nullptr);
  function.graph->function_data = &function;
  FunctionData* previous = std::exchange(model.functions_by_key[key], &function);
  log_undo(model, [&model, &function, previous] {
    function.graph->erased = true;
    if (previous) model.functions_by_key[function.key] = previous;
  });
  require_import(*model.main, std::get<0>(key));
  return function;
}

void Model::remove_function(Function& function) {
  if (&function.body().model() != this) {
    throw Error(ErrorCode::invalid_edit, "the function belongs to another model");
  }
  erase_graph(data_of(function.body()));
}

void Model::set_provenance(Provenance provenance) {
  assign(data_of(*this), data_->provenance, std::move(provenance));
}

void Model::set_metadata(Metadata metadata) {
  assign(data_of(*this), data_->notes.metadata, std::move(metadata));
}

Transaction::Transaction(Model& model) : model_(&data_of(model)), start_(model_->journal.size()) {
  ++model_->open_transactions;
}

Transaction::~Transaction() {
  if (!model_) return;
  roll_back(*model_, start_);
  --model_->open_transactions;
}

void Transaction::commit() {
  if (!model_) return;
  ModelData& model = *std::exchange(model_, nullptr);
  if (--model.open_transactions > 0) return;
  model.processed = true;
  forget_history(model);
}

}  // namespace onnx_surgeon
