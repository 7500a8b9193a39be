#include "onnx_surgeon/registry.h"

#include <algorithm>
#include <map>

#include "registry/data.h"
#include "registry/plugins.h"

namespace onnx_surgeon {

Registry::Registry() : data_(std::make_shared<Data>()) {}
Registry::~Registry() = default;

PassInfo& Registry::add_pass_info(std::string name, std::string help) {
  const auto [at, is_new] = data_->passes.try_emplace(name);
  if (!is_new) throw Error(ErrorCode::plugin, "there is a pass named " + quote(name) + " already");
  return at->second = {.name = std::move(name), .help = std::move(help)};
}

void Registry::add_operator(CustomOperator custom) {
  const std::string op_type = custom.op_type;
  const std::string name = custom.domain ? *custom.domain + "::" + op_type : op_type;
  if (find_operator(name)) {
    throw Error(ErrorCode::plugin, "operator " + quote(name) + " is defined already");
  }
  data_->operators.emplace(op_type, std::move(custom));
}

void Registry::load_plugin(const std::filesystem::path& path) {
  try {
    const detail::PluginEntry& entry = detail::open_plugin(path);
    if (data_->plugins.contains(&entry)) return;
    entry.declare(*this);
    data_->plugins.insert(&entry);
  } catch (Error& error) {
    error.at(path.string());
    throw;
  }
}

std::vector<const PassInfo*> Registry::passes() const {
  std::vector<const PassInfo*> all;
  all.reserve(data_->passes.size());
  for (const auto& [name, info] : data_->passes) all.push_back(&info);
  return all;
}

const PassInfo& Registry::pass(std::string_view name) const {
  if (const auto found = data_->passes.find(name); found != data_->passes.end())
    return found->second;
  std::vector<std::string> known;
  for (const PassInfo* info : passes()) known.push_back(info->name);
  throw Error(ErrorCode::invalid_argument, "there is no pass named " + quote(name))
      .hint(did_you_mean(name, known));
}

const CustomOperator* Registry::find_operator(std::string_view op_type) const {
  std::optional<std::string_view> domain;
  if (const std::size_t mark = op_type.rfind("::"); mark != std::string_view::npos) {
    domain = op_type.substr(0, mark);
    op_type.remove_prefix(mark + 2);
  }
  for (auto [at, end] = data_->operators.equal_range(op_type); at != end; ++at) {
    if (at->second.domain == domain) return &at->second;
  }
  return nullptr;
}

std::function<Report(Model&)> Registry::configure(std::string_view name,
                                                  const Settings& settings) const {
  const PassInfo& info = pass(name);
  return [data = data_, run = info.configure(info.check(settings))](Model& model) {
    const detail::OperatorScope scope(data->operators);
    Transaction transaction(model);
    Report report = run(model);
    transaction.commit();
    return report;
  };
}

}  // namespace onnx_surgeon
