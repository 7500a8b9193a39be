#pragma once

#include <map>
#include <set>

#include "onnx_surgeon/registry.h"
#include "operators/custom.h"

namespace onnx_surgeon {

struct Registry::Data {
  std::map<std::string, PassInfo, std::less<>> passes;
  detail::OperatorTable operators;
  std::set<const detail::PluginEntry*> plugins;
};

}  // namespace onnx_surgeon
