// A Python function for each pass in the registry, made from its declaration; and rewriting.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>

#include <algorithm>

#include "bindings.h"
#include "onnx_surgeon/passes/fp16.h"
#include "onnx_surgeon/passes/freeze_input.h"
#include "onnx_surgeon/passes/merge.h"
#include "onnx_surgeon/passes/preproc.h"
#include "onnx_surgeon/passes/simplify.h"
#include "onnx_surgeon/passes/split.h"
#include "onnx_surgeon/pipeline.h"
#include "onnx_surgeon/registry.h"
#include "onnx_surgeon/replace.h"

namespace onnx_surgeon::python {
namespace {

/// "add_nms" for add-nms, and "from_" for from.
std::string identifier(std::string name) {
  std::ranges::replace(name, '-', '_');
  const bool reserved = nb::cast<bool>(nb::module_::import_("keyword").attr("iskeyword")(name));
  return reserved ? name + "_" : name;
}

std::string option_name(const PassInfo& pass, std::string keyword) {
  for (const OptionInfo& option : pass.options) {
    if (identifier(option.name) == keyword) return option.name;
  }
  std::ranges::replace(keyword, '_', '-');
  return keyword;
}

bool is_collection(nb::handle object) {
  return !nb::isinstance<nb::str>(object) && !nb::isinstance<nb::bytes>(object) &&
         nb::isinstance<nb::iterable>(object);
}

/// An object as the command line would spell it.
std::string word_of(nb::handle object) {
  if (object.is_none()) return "?";
  if (std::filesystem::path text; nb::try_cast(object, text)) return text.string();
  if (!is_collection(object)) return nb::cast<std::string>(nb::str(object));
  std::string words;
  for (const nb::handle item : object) words += (words.empty() ? "" : ",") + word_of(item);
  return words.empty() ? "scalar" : words;
}

std::string assignment_of(nb::handle pair) { return word_of(pair[0]) + "=" + word_of(pair[1]); }

void add_setting(Settings& settings, const std::string& name, nb::handle given) {
  if (given.is_none()) return;
  if (nb::hasattr(given, "items")) {
    for (const nb::handle item : given.attr("items")()) {
      settings.emplace_back(name, assignment_of(item));
    }
  } else if (is_collection(given)) {
    for (const nb::handle item : given) settings.emplace_back(name, word_of(item));
  } else {
    settings.emplace_back(name, word_of(given));
  }
}

std::vector<Report> run_steps(Model& model, const std::vector<Step>& steps, bool verify) {
  std::vector<Report> reports;
  PipelineOptions options;
  if (verify) options.verify.emplace();
  options.after_step = [&](const Step&, const StepResult& result) {
    reports.push_back(result.report);
  };
  Pipeline(steps).run(model, options);
  return reports;
}

/// What some passes take from memory, where the command line can name only a file.
struct InMemory {
  const Model* model = nullptr;
  NamedTensors tensors{};
  std::optional<InputDescription> description{};
  std::vector<NamedTensors> samples{};
};

bool takes_samples(const PassInfo& pass, const std::string& option) {
  return (pass.name == "fp16" || pass.name == "bf16") && option == "sample";
}

/// `given` is a path, a mapping from names to arrays, or a list of either.
void add_samples(const std::string& name, nb::handle given, Settings& settings, InMemory& memory) {
  if (nb::hasattr(given, "items")) {
    NamedTensors& sample = memory.samples.emplace_back();
    for (const nb::handle item : given.attr("items")())
      sample.emplace_back(word_of(item[0]), to_tensor(item[1]));
  } else if (nb::hasattr(given, "__array__")) {
    throw nb::type_error("a sample is a path, or a dict from the inputs' names to arrays");
  } else if (is_collection(given)) {
    for (const nb::handle item : given) add_samples(name, item, settings, memory);
  } else {
    add_setting(settings, name, given);
  }
}

bool takes_description(const PassInfo& pass, const std::string& option) {
  return pass.name == "preproc" && option == "file";
}

bool takes_model(const PassInfo& pass, const std::string& option) {
  return pass.name == "merge" && option == "file";
}

/// An array as the constant for `input`; nullopt for what is only a number, a list or a path.
std::optional<Tensor> constant_for(const Value& input, nb::handle given) {
  if (!nb::hasattr(given, "__array__")) return std::nullopt;
  Tensor tensor = to_tensor(given);
  if (!input || !input.type().is_tensor()) return tensor;
  const bool has_rank = input.type().rank().value_or(tensor.rank()) == tensor.rank();
  if (has_rank && tensor.dtype() == input.dtype()) return tensor;
  if (!tensor.is_plain()) return tensor;
  if (!has_rank && tensor.rank() <= 1) return std::nullopt;
  // NumPy's default types are wider than most inputs'. Only a float may be rounded.
  Tensor narrow = tensor.cast(input.dtype());
  const bool are_floats = is_floating(tensor.dtype()) && is_floating(input.dtype());
  return are_floats || narrow.cast(tensor.dtype()) == tensor ? narrow : tensor;
}

void add_argument(const PassInfo& pass, const Model& model, const std::string& name,
                  nb::handle given, Settings& settings, InMemory& memory) {
  if (takes_model(pass, name) && nb::isinstance<Model>(given)) {
    memory.model = &nb::cast<const Model&>(given);
    settings.emplace_back(name, "a model in memory");
  } else if (takes_description(pass, name) && nb::isinstance<InputDescription>(given)) {
    memory.description = nb::cast<InputDescription>(given);
    settings.emplace_back(name, "a description in memory");
  } else if (takes_samples(pass, name)) {
    add_samples(name, given, settings, memory);
  } else if (pass.name == "freeze-input" && name == "value" && nb::hasattr(given, "items")) {
    for (const nb::handle item : given.attr("items")()) {
      const std::string input = word_of(item[0]);
      if (auto tensor = constant_for(model.graph().find_value(input), item[1])) {
        memory.tensors.emplace_back(input, *std::move(tensor));
      } else {
        settings.emplace_back(name, assignment_of(item));
      }
    }
  } else {
    add_setting(settings, name, given);
  }
}

Report preproc_as_described(Model& model, const Settings& settings,
                            const InputDescription& description) {
  PreprocOptions options{.description = description};
  for (const auto& [name, word] : settings) {
    if (name == "input") options.input = word;
    if (name == "frame") options.frame = word;
    if (name == "frame-size") options.frame_size = word;
  }
  return preproc(model, options);
}

template <class Options>
Options with_samples(const Settings& settings, const std::vector<NamedTensors>& samples) {
  Options options{.sample_tensors = samples};
  for (const auto& [name, word] : settings) {
    if (name == "keep-io") detail::read_word(word, options.keep_io);
    if (name == "keep-op") options.keep_ops.push_back(word);
    if (name == "keep-node") options.keep_nodes.push_back(word);
    if (name == "sample") options.samples.emplace_back(word);
    if (name == "tolerance") detail::read_word(word, options.tolerance);
    if (name == "no-measure") detail::read_word(word, options.no_measure);
  }
  return options;
}

Report call_with_memory(const PassInfo& pass, Model& model, const Settings& settings,
                        const InMemory& memory) try {
  if (memory.description)
    return preproc_as_described(model, pass.check(settings), *memory.description);
  if (pass.name == "fp16")
    return fp16(model, with_samples<Fp16Options>(pass.check(settings), memory.samples));
  if (pass.name == "bf16")
    return bf16(model, with_samples<Bf16Options>(pass.check(settings), memory.samples));
  std::vector<std::string> words;
  for (const auto& [name, word] : pass.check(settings)) {
    if (!takes_model(pass, name)) words.push_back(word);
  }
  return memory.model ? merge(model, *memory.model, {.connect = words})
                      : freeze_input(model, {.values = words, .tensors = memory.tensors});
} catch (Error& error) {
  error.at(pass.name);
  throw;
}

Report call_pass(const PassInfo& pass, Model& model, const nb::args& positional,
                 const nb::kwargs& keywords) {
  if (positional.size() > (pass.argument.empty() ? 0U : 1U)) {
    throw nb::type_error("a pass takes its options as keywords");
  }
  Step step{pass.name};
  InMemory memory;
  for (const nb::handle given : positional) {
    add_argument(pass, model, pass.argument, given, step.settings, memory);
  }
  for (const auto [keyword, given] : keywords) {
    const std::string name = option_name(pass, nb::cast<std::string>(keyword));
    add_argument(pass, model, name, given, step.settings, memory);
  }
  if (!memory.model && memory.tensors.empty() && !memory.description && memory.samples.empty()) {
    // A side file is saved after its pass, and that may fail too.
    Transaction transaction(model);
    Report report = run_steps(model, {step}, false).front();
    transaction.commit();
    return report;
  }
  return call_with_memory(pass, model, step.settings, memory);
}

std::string annotation_of(const OptionInfo& option) {
  using enum OptionInfo::Kind;
  if (option.kind == flag) return "bool";
  std::string one = option.kind == integer  ? "int"
                    : option.kind == number ? "float"
                    : option.kind == path   ? "str | os.PathLike[str]"
                                            : "str | int";
  if (!option.repeatable) return one;
  return one + " | collections.abc.Sequence[" + one + "]" +
         (option.kind == text ? " | collections.abc.Mapping[str, object]" : "");
}

std::string parameter_of(const PassInfo& pass, const OptionInfo& option) {
  using enum OptionInfo::Kind;
  if (takes_samples(pass, option.name)) {
    return fmt::format("{0}: {1} | collections.abc.Sequence[{1}] | None = None", option.name,
                       "str | os.PathLike[str] | collections.abc.Mapping[str, object]");
  }
  const std::string start = identifier(option.name) + ": " + annotation_of(option);
  const std::string& initial = option.default_value;
  if (option.kind == flag) return start + (initial.empty() ? " = False" : " = True");
  if (initial.empty()) return start + " | None = None";
  // The stub generator would take text such as "trt.plugins" for something to import.
  return start + " = " + (option.kind == integer || option.kind == number ? initial : "...");
}

std::string signature_of(const PassInfo& pass) {
  std::string required;
  std::string optional;
  for (const OptionInfo& option : pass.options) {
    if (option.name == pass.argument) {
      required =
          fmt::format(", {}: {}{}", identifier(option.name), annotation_of(option),
                      takes_model(pass, option.name)         ? " | onnx_surgeon.Model"
                      : takes_description(pass, option.name) ? " | onnx_surgeon.InputDescription"
                                                             : "");
    } else {
      optional += (optional.empty() ? ", *, " : ", ") + parameter_of(pass, option);
    }
  }
  return "def " + identifier(pass.name) + "(model: onnx_surgeon.Model, /" + required + optional +
         ") -> onnx_surgeon.Report";
}

std::string docstring_of(const PassInfo& pass) {
  std::string text = pass.help + "." + (pass.options.empty() ? "" : "\n\nArgs:");
  for (const OptionInfo& option : pass.options) {
    text += "\n    " + identifier(option.name) + ": " + option.help;
    std::vector<std::string> limits{option.allowed()};
    std::erase(limits, "");
    if (!option.default_value.empty()) limits.push_back("default: " + option.default_value);
    if (!limits.empty()) text += fmt::format(" ({})", fmt::join(limits, "; "));
  }
  return text;
}

void define_new_passes(nb::module_ passes) {
  for (const PassInfo* pass : registry().passes()) {
    const std::string name = identifier(pass->name);
    if (nb::hasattr(passes, name.c_str())) continue;
    passes.def(
        name.c_str(),
        [pass](Model& model, const nb::args& positional, const nb::kwargs& keywords) {
          return call_pass(*pass, model, positional, keywords);
        },
        nb::sig(signature_of(*pass).c_str()), docstring_of(*pass).c_str());
  }
}

/// A match that keeps its model alive, as Python may hold it for ever.
struct HeldMatch {
  Match match;
  nb::object model;
};

Report replace_with_callable(Model& model, std::string_view pattern, const nb::callable& build) {
  return replace_pattern(model, pattern, [&](const Match& match, const Builder& place) {
    const nb::object result = build(HeldMatch{match, nb::find(model)}, place);
    if (result.is_none()) return Value();
    if (nb::isinstance<Value>(result)) return nb::cast<Value>(result);
    throw nb::type_error("a replacement returns a Value or None");
  });
}

}  // namespace

void bind_passes(nb::module_& module) {
  nb::class_<Report>(module, "Report", "What a pass did. The wording may change.")
      .def_ro("changes", &Report::changes)
      .def_ro("notes", &Report::notes)
      .def_ro("warnings", &Report::warnings)
      .def_ro("counts", &Report::counts, "The figures, by the keys that docs/reports.md lists.");

  nb::class_<HeldMatch>(module, "Match", "The values that a pattern's names stood for.")
      .def("__getitem__",
           [](const HeldMatch& held, std::string_view name) { return held.match[name]; })
      .def("__contains__",
           [](const HeldMatch& held, std::string_view name) { return held.match.has(name); })
      .def_prop_ro(
          "result", [](const HeldMatch& held) { return held.match.result(); },
          "What the whole pattern stood for.")
      .def(
          "node",
          [](const HeldMatch& held, std::string_view name) { return held.match.node(name); },
          "name"_a);

  module.def("replace_pattern", replace_with_callable, "model"_a, "pattern"_a, "replacement"_a,
             nb::sig("def replace_pattern(model: Model, pattern: str, replacement: "
                     "collections.abc.Callable[[Match, Builder], Value | None]) -> Report"),
             "Replaces each match with what `replacement` builds, unless that is None.");
  module.def(
      "run_recipe",
      [](Model& model, const std::filesystem::path& path, bool verify) {
        return run_steps(model, load_recipe(path), verify);
      },
      "model"_a, "path"_a, nb::kw_only(), "verify"_a = false,
      "Runs the passes of a YAML recipe, and returns their reports.");

  module.def(
      "split",
      [](const Model& model, std::vector<std::string> at, std::vector<std::string> types,
         bool trust_dim_names) {
        std::pair<Model, Model> parts(model.clone(), Model());
        split(parts.first, parts.second,
              {.at = std::move(at), .types = std::move(types), .trust_dim_names = trust_dim_names});
        return parts;
      },
      "model"_a, "at"_a, nb::kw_only(), "types"_a = nb::tuple(), "trust_dim_names"_a = false,
      "Both parts of `passes.split` in memory. The model is not changed.");

  module.def("simplify_rules", simplify_rules,
             "The rules that `skip=` of passes.simplify can name.");

  define_new_passes(module.def_submodule("passes", "Every pass, with its options as keywords."));
  module.def(
      "load_plugin",
      [](const std::filesystem::path& path) {
        registry().load_plugin(path);
        define_new_passes(nb::module_::import_("onnx_surgeon.passes"));
      },
      "path"_a, "Loads a plugin, whose passes then appear in `passes`.");
}

}  // namespace onnx_surgeon::python
