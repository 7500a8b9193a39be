// Every public function and field, used as a caller would. This file is compiled and linked, not
// run: the other tests check behaviour. Add to it freely, but a line that must change is a break.

#include <onnx_surgeon/onnx_surgeon.h>
#include <onnx_surgeon/proto.h>

// NOLINTBEGIN(misc-redundant-expression): comparing a thing with itself is a use of the operator.
namespace onnx_surgeon::frozen {

using std::optional;
using std::size_t;
using std::string;
using std::vector;
using Path = std::filesystem::path;

/// Compiles if each result can still be held as a `T`.
template <class T>
void gives(const std::convertible_to<T> auto&...) {}

void types(DataType dtype, const Dim& dim, const Shape& shape, const Type& type) {
  using enum DataType;
  gives<DataType>(undefined, float32, uint8, int8, uint16, int16, int32, int64, DataType::string,
                  boolean, float16, float64, uint32, uint64, complex64, complex128, bfloat16,
                  float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, float4e2m1,
                  float8e8m0, uint2, int2, data_type_of<float>(), *parse_data_type("bool"));
  gives<bool>(is_floating(dtype), is_integer(dtype), dim.is_unknown(), dim == dim, type == type,
              type.is_known(), type.is_tensor(), type.dtype() == dtype);
  gives<Dim>(Dim(), 1, "n", std::string("n"), *dim.number(), *dim.size(), dim.symbol());
  gives<size_t>(bit_width(dtype), *type.rank());
  gives<optional<Ints>>(static_sizes(shape), type.sizes());
  gives<optional<Shape>>(parse_shape("1x3"), type.shape());
  gives<Type>(Type(), dtype, Type(dtype, shape), Type(dtype, {1, "n"}), Type::sequence_of(type),
              Type::optional_of(type), Type::map_of(dtype, type), type.element(),
              type.with_dtype(dtype), type.with_shape(shape));
  using Kind = Type::Kind;
  gives<Kind>(type.kind(), Kind::unknown, Kind::tensor, Kind::sparse_tensor, Kind::sequence,
              Kind::map, Kind::optional, Kind::opaque);
  gives<std::string>(to_string(dtype), to_string(dim), to_string(shape), to_string(Ints{1}),
                     to_string(type));
}

void tensors(const Tensor& tensor, const Attribute& attribute, std::span<std::byte> out) {
  const DataType dtype = tensor.dtype();
  gives<Tensor>(Tensor(dtype, {1}, {}), Tensor::of<float>({1}, {1}), Tensor::of(Ints{1}),
                Tensor::of_strings({1}, {"a"}), Tensor::of_doubles(dtype, {1}, {1}),
                Tensor::scalar(1, dtype), tensor.reshaped(tensor.dims()), tensor.cast(dtype),
                tensor.scaled({2}, 1));
  gives<size_t>(tensor.rank(), tensor.size(), tensor.byte_size(), tensor.hash());
  gives<Type>(tensor.type());
  gives<std::span<const std::byte>>(tensor.bytes());
  gives<vector<string>>(tensor.strings());
  gives<vector<double>>(tensor.values<double>(), tensor.to_doubles());
  gives<Ints>(tensor.to_ints());
  gives<double>(tensor.largest_magnitude());
  gives<bool>(tensor.is_plain(), tensor == tensor, attribute == attribute);
  tensor.read(0, out);
  set_thread_count(1);

  gives<Attributes>(
      Attributes{{"a", 1},
                 {"a", 0.5},
                 {"a", "text"},
                 {"a", dtype},
                 {"a", {0, 1}},
                 {"a", tensor},
                 {"a", SparseTensor{.values = tensor, .indices = tensor, .dims = {1}}},
                 {"a", AttributeReference{.name = "b", .type = 1}},
                 attribute.renamed(attribute.name())});
  gives<Attribute::Content>(attribute.content(), attribute.as<Ints>(), *attribute.get_if<float>());
  gives<string>(to_string(attribute));
}

void errors(const Node& node, const Value& value) {
  using enum ErrorCode;
  const Error error = Error(io, "cause").at("place").at(node).at(value).hint("advice");
  gives<ErrorCode>(error.code(), invalid_argument, not_found, invalid_model, invalid_file,
                   invalid_edit, shape_mismatch, unsupported, limit_exceeded, plugin,
                   runtime_unavailable, runtime_failure, verification_failed);
  gives<string>(error.message(), error.hint(), error.what(), printable("a"), quote("a"),
                did_you_mean("a", {"b"}), describe(node));
  gives<std::string_view>(version(), ONNX_SURGEON_VERSION);
  gives<int>(newest_known_opset);
}

void values(const Value& value, const Tensor& tensor) {
  gives<bool>(!value, value == Value(), value.is_erased(), value.is_input(), value.is_output());
  gives<size_t>(value.id(), value.use_count(), value.uses()[0].index, std::hash<Value>()(value));
  gives<optional<Node>>(value.producer(), value.producer_if("Add"), value.sole_reader(),
                        value.uses()[0].node);
  gives<optional<Tensor>>(value.constant(), value.initializer());
  gives<optional<SparseTensor>>(value.sparse_initializer());
  gives<const Graph&>(value.graph());
  value.rename(value.name());
  value.set_type(value.type());
  value.set_type({value.dtype(), value.shape()});
  value.set_initializer(tensor);
  value.replace_uses_with(value);
  value.set_metadata(value.metadata());
}

void nodes(const Node& node) {
  gives<bool>(!node, node == Node(), node.is_erased(), node.is_standard(), node.is("Add"),
              node.precedes(node), node.has_attribute_references());
  gives<size_t>(node.id(), node.input_count(), node.output_count(), std::hash<Node>()(node));
  gives<std::int64_t>(node.opset(), node.int_attribute("a", 0));
  gives<float>(node.float_attribute("a", 0));
  gives<string>(node.overload(), node.string_attribute("a", ""));
  gives<optional<Ints>>(node.ints_attribute("a"));
  gives<Value>(node.output(), node.output(1));
  gives<vector<Value>>(node.outputs(), node.captures());
  gives<Graph*>(&node.graph(), &node.subgraph("a"), &node.add_subgraph("a"), node.subgraphs()[0]);
  gives<Attributes>(node.attributes());
  node.rename(node.name());
  node.set_operator(node.op_type(), node.domain());
  node.set_input(0, node.input(0));
  node.set_inputs(node.inputs());
  node.omit_output(1);
  node.set_attribute(*node.attribute("a"));
  node.remove_attribute("a");
  node.set_metadata(node.metadata());
  node.erase();
}

void graphs(Graph& graph, const Tensor& tensor) {
  for (const Node& node : graph.nodes()) gives<Node>(node, graph.node("a"), *graph.owner());
  gives<const Model&>(graph.model());
  gives<Function*>(graph.function());
  gives<bool>(graph.is_erased(), graph.sort());
  gives<size_t>(graph.node_count(), graph.opset(), graph.opset("domain"));
  gives<vector<Node>>(graph.sorted_nodes());
  gives<vector<Value>>(graph.required_inputs(), graph.initializers());
  gives<Value>(graph.find_value("a"), graph.add_input(graph.unique_name("a"), Type()));
  graph.rename(graph.name());
  graph.remove_input(graph.input("a"));
  graph.reorder_inputs(graph.inputs());
  graph.add_output(graph.value("a"));
  graph.remove_output(graph.output("a"));
  graph.set_outputs(graph.outputs());
  graph.remove_initializer(graph.add_initializer("a", tensor));
  graph.set_metadata(graph.metadata());
}

void models(Model& model, const Node& call) {
  Transaction transaction(model);
  Model other(17);
  other = model.clone();
  model = Model(std::move(other));
  gives<Graph*>(&model.graph(), model.graphs()[0]);
  gives<Function*>(model.functions()[0], model.find_function(call));
  gives<Opset>(model.opsets()[0], Opset{.domain = "", .version = model.opset()});
  model.require_ir_version(model.ir_version());
  model.set_opset("domain", model.opset("domain"));
  model.remove_opset("domain");
  model.set_provenance(model.provenance());
  model.set_provenance(
      {.producer_name = "", .producer_version = "", .domain = "", .model_version = 1});
  model.set_metadata({.doc_string = "", .properties = {{"a", *model.metadata().find("a")}}});

  Function& function = model.add_function("domain", "name", "overload");
  gives<string>(function.domain(), function.name(), function.overload(), function.body().name());
  function.set_opset("", function.opsets()[0].version);
  function.remove_opset("");
  function.set_attributes(function.attribute_names(), function.attribute_defaults());
  model.remove_function(function);
  transaction.commit();
}

void building(Graph& graph, const Node& node, const Value& x, const Tensor& tensor) {
  Builder build = Builder::at_start(graph);
  ValueMap map{{x, x}};
  gives<Builder>(Builder::at_end(build.graph()), Builder::before(node), Builder::after(node));
  gives<Value>(build.op("Relu", {x}), build.op("Concat", {x}, {{"axis", build.opset()}}),
               build.constant(tensor), build.constant(tensor, "name"), build.scalar(1, x.dtype()),
               build.ints({1}), build.splice(graph, map)[0], (*expand(node, build, {x}, {}))[0]);
  gives<Node>(build.copy(node, map), build.node({.op_type = "Op",
                                                 .inputs = {x},
                                                 .attributes = {},
                                                 .output_count = 1,
                                                 .domain = "",
                                                 .name = "",
                                                 .overload = ""}));
}

void reasoning(const Model& model, const Node& node, const Value& x) {
  const Inference facts(model);
  gives<Type>(facts.type(x), facts.declarable_type(x), Type(facts.dtype(x), facts.shape(x)));
  gives<bool>(facts.is_non_negative(1), facts.may_vanish(1), is_deterministic(node));
  gives<Dim>(facts.product(*facts.elements(x)));
  gives<optional<Ints>>(facts.ints(node, "axes"));
  gives<optional<int>>(operator_revision("Add", 17), operator_revision("Op", 1, "domain"));
  const Evaluation result = evaluate(node, {facts.constant(x)}, 1024);
  if (result) gives<optional<Tensor>>(result.outputs[0]);
  gives<optional<string>>(result.refusal, facts.fault(node));
  gives<Inference>(Inference(model, {.trust_dim_names = true}));
  gives<const Graph*>(facts.taken_branch(node));
  const FaultCheck faults(model);
  if (faults.was_sound()) faults.require_no_new_fault("hint");
}

void rewriting(Model& model) {
  const auto apply = [](const Node& node, Patch& patch) -> Outcome {
    const optional<Match> match = Pattern("Relu(x)").match(node, patch.facts());
    gives<Outcome>(no_match, edited, decline("why"), Outcome{.applied = false, .reason = ""},
                   patch.replace(match->node("x"), node.inputs()));
    return patch.replace(node, (*match)["x"]);
  };
  const RewriteOptions options{.subgraphs = true, .explain = false};
  const Replacement same = [](const Match& match, Patch&) { return match["x"]; };
  gives<Report>(rewrite(model, {{.name = "rule", .roots = {"Relu"}, .apply = apply}}, options),
                replace_pattern(model, "Relu(x)", same, options),
                Report{.changes = 0, .notes = {}, .warnings = {}});
}

struct Proto {
  bool SerializeToString(string*) const;  // NOLINT(readability-identifier-naming): Protobuf's.
  bool ParseFromString(const string&);    // NOLINT(readability-identifier-naming)
};
bool Proto::SerializeToString(string*) const { return true; }
bool Proto::ParseFromString(const string&) { return true; }

void files(const Model& model, const Path& path) {
  using enum WeightStorage;
  gives<WeightStorage>(automatic, embedded, external, keep_external);
  gives<const Model&>(load(path), load_descriptor(0), from_bytes(to_bytes(model), path),
                      from_text(to_text(model)), from_proto(to_proto<Proto>(model), path));
  save(model, path, {.weights = automatic, .progress = [](std::uint64_t, std::uint64_t) {}});
  const SavedFiles saved = save(load(path, {.mapped = false}), path, {.replace_data = true});
  gives<vector<Path>>(saved.data_files, saved.old_data_files);
  save_descriptor(model, 1);
  save_npy(load_npy(path), path);
  gives<Tensor>(load_tensor(path), load_npz(path)[0].second);
  check(model);
}

void running(Model& model, const NamedTensors& inputs, const Path& path) {
  set_runtime_library(path);
  const VerifyOptions options{
      .atol = 0, .rtol = 0, .inputs = run(model, inputs), .shapes = {{"x", {1}}}, .seed = 1};
  const Verification found = verify(model, model, options);
  const Comparison& output = found.outputs[0];
  gives<NamedTensors>(found.inputs);
  gives<bool>(found.agrees, output.agrees);
  gives<double>(output.largest_error, output.mismatches);
  gives<string>(runtime_version(), found.first_difference->name, found.first_node,
                found.warnings[0], output.summary);

  vector<Step> steps = load_recipe(path);
  steps.push_back({.pass = "add-nms", .settings = {{"topk", "20"}}});
  const auto after = [](const Step&, const StepResult& result) {
    gives<double>(result.seconds, result.report.changes, result.verification->agrees);
  };
  Pipeline(steps).run(model,
                      {.verify = options, .before_step = [](const Step&) {}, .after_step = after});
}

struct OwnOptions {
  bool flag = false;
  int small = 0;
  optional<std::int64_t> large{};
  float narrow = 0;
  double wide = 0;
  vector<string> words{};
  Ints numbers{};
  Path file{};
};

Report own_pass(Model&, const OwnOptions&) { return {}; }

void extending(Model& model, const Node& node, const Path& path) {
  Registry own;
  own.add_pass("own", "", own_pass)
      .argument("file", &OwnOptions::file, "")
      .option("flag", &OwnOptions::flag, "")
      .alias("switch")
      .option("small", &OwnOptions::small, "")
      .option("large", &OwnOptions::large, "")
      .option("narrow", &OwnOptions::narrow, "")
      .option("wide", &OwnOptions::wide, "")
      .option("words", &OwnOptions::words, "")
      .option("numbers", &OwnOptions::numbers, "")
      .keeps_meaning();
  own.add_operator({.op_type = "Op",
                    .infer = [](const Node&, const Inference&) { return vector<Type>(); },
                    .minimum_opset = [](const Node&, const Inference&) { return 1; },
                    .lower = [](const Node& n, const Inference&, Builder&) { return n.inputs(); }});
  own.load_plugin(path);
  gives<const CustomOperator*>(own.find_operator("Op"), find_custom_operator(node));
  const PassInfo& info = registry().pass(own.passes()[0]->name);
  gives<string>(info.help, info.argument, info.options[0].name, info.find_option("a")->help);
  gives<Report>(own.configure("own", {})(model), info.configure({})(model));
}

void passes(Model& model, const Tensor& tensor) {
  gives<Report>(
      add_nms(model, {.topk = 1,
                      .iou_thres = 1,
                      .conf_thres = 1,
                      .batch_size = 1,
                      .img_size = "",
                      .background_class = 1,
                      .class_agnostic = true,
                      .domain = "",
                      .keep_scale_factor = true,
                      .layout = "",
                      .best_class_only = true,
                      .classes = {1},
                      .boxes = "",
                      .scores = "",
                      .box_coding = "",
                      .score_activation = ""}),
      cleanup(model, {.drop_unused_inputs = true}),
      extract(model, {.inputs = {""}, .outputs = {""}, .add_outputs = {""}, .types = {""}}),
      fold_constants(
          model,
          {.freeze_initializers = true, .max_growth = "", .use_runtime = true, .explain = true}),
      fp16(model, {.keep_io = true, .keep_ops = {""}, .keep_nodes = {""}}),
      freeze_input(model, {.values = {""}, .tensors = {{"", tensor}}}),
      inline_functions(model, {.keep = {""}}), merge(model, {.file = "", .connect = {""}}),
      partition(model, {.target = "", .explain = true}), preproc(model, {.file = "", .input = ""}),
      rename(model, {.from = {""}, .to = {""}}), set_opset(model, {.version = 1}),
      set_shapes(model, {.shapes = {""}, .batch = ""}),
      simplify(model, {.freeze_initializers = true,
                       .max_growth = "",
                       .use_runtime = true,
                       .explain = true,
                       .skip = {""}}));
  gives<Report>(add_nms(model), cleanup(model), fold_constants(model), fp16(model),
                infer_shapes(model), inline_functions(model), lower(model), merge(model, model),
                simplify(model), toposort(model));
}

}  // namespace onnx_surgeon::frozen
// NOLINTEND(misc-redundant-expression)
