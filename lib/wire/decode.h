#pragma once

// From the bytes of ONNX's messages to the IR.

#include <map>

#include "ir/data.h"
#include "wire/external_data.h"
#include "wire/wire.h"

namespace onnx_surgeon::detail {

/// Bytes to decode, and what keeps them alive.
struct Source {
  std::shared_ptr<const Storage> storage;
  std::string_view bytes;
  ExternalFiles external;
  /// Short attributes by their bytes. Exporters repeat a few thousands of times, which share one.
  std::map<std::string, Attribute, std::less<>> attributes{};
};

Source source_of(std::string bytes, const std::filesystem::path& folder = {});

Model decode_model(Source& source);
/// Makes a model that holds one function, and returns that.
Function& decode_function(Source& source, Model& model);

/// Gives back the tensor's name apart from it, unless `name` is null.
Tensor decode_tensor(Source& source, std::string_view message, std::string_view* name);
SparseTensor decode_sparse_tensor(Source& source, std::string_view message, std::string_view* name);
Type decode_type(std::string_view message, int depth = 0);

/// `make_graph` turns a GraphProto into a graph, which it may fill in later.
Attribute decode_attribute(Source& source, std::string_view message,
                           const std::function<Graph*(std::string_view)>& make_graph);

/// The two strings of a StringStringEntryProto.
std::pair<std::string_view, std::string_view> decode_entry(std::string_view message);

}  // namespace onnx_surgeon::detail
