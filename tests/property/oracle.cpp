#include "oracle.h"

#include <onnxruntime/core/session/onnxruntime_c_api.h>

#include "onnx_surgeon/io.h"

namespace onnx_surgeon::test {
namespace {

const OrtApi& api() { return *OrtGetApiBase()->GetApi(ORT_API_VERSION); }

void must(OrtStatus* status) {
  if (!status) return;
  const std::string message = api().GetErrorMessage(status);
  api().ReleaseStatus(status);
  throw Error(ErrorCode::runtime_failure, message);
}

/// What a call of the C API writes through its last argument.
template <class Result, class Call, class... Arguments>
Result result_of(Call call, Arguments... arguments) {
  Result result{};
  must(call(arguments..., &result));
  return result;
}

using OwnedValue = std::shared_ptr<OrtValue>;

OwnedValue to_ort(const Tensor& tensor) {
  auto* allocator = result_of<OrtAllocator*>(api().GetAllocatorWithDefaultOptions);
  OwnedValue value(
      result_of<OrtValue*>(api().CreateTensorAsOrtValue, allocator, tensor.dims().data(),
                           tensor.rank(), static_cast<ONNXTensorElementDataType>(tensor.dtype())),
      api().ReleaseValue);
  auto* bytes = static_cast<std::byte*>(result_of<void*>(api().GetTensorMutableData, value.get()));
  tensor.read(0, {bytes, tensor.byte_size()});
  return value;
}

Tensor from_ort(const OwnedValue& value) {
  const std::shared_ptr<OrtTensorTypeAndShapeInfo> info(
      result_of<OrtTensorTypeAndShapeInfo*>(api().GetTensorTypeAndShape, value.get()),
      api().ReleaseTensorTypeAndShapeInfo);
  const auto dtype = static_cast<DataType>(
      result_of<ONNXTensorElementDataType>(api().GetTensorElementType, info.get()));
  Ints dims(result_of<std::size_t>(api().GetDimensionsCount, info.get()));
  must(api().GetDimensions(info.get(), dims.data(), dims.size()));
  const auto count = result_of<std::size_t>(api().GetTensorShapeElementCount, info.get());
  auto* bytes = static_cast<std::byte*>(result_of<void*>(api().GetTensorMutableData, value.get()));
  return {dtype, dims, {bytes, bytes + count * bit_width(dtype) / 8}};
}

}  // namespace

Oracle::Oracle(const Model& model) {
  static const OrtEnv* const environment =
      result_of<OrtEnv*>(api().CreateEnv, ORT_LOGGING_LEVEL_FATAL, "property");
  const std::shared_ptr<OrtSessionOptions> options(
      result_of<OrtSessionOptions*>(api().CreateSessionOptions), api().ReleaseSessionOptions);
  must(api().SetSessionGraphOptimizationLevel(options.get(), ORT_DISABLE_ALL));
  must(api().SetSessionLogSeverityLevel(options.get(), ORT_LOGGING_LEVEL_FATAL));
  must(api().SetIntraOpNumThreads(options.get(), 1));
  must(api().DisableCpuMemArena(options.get()));
  const std::string bytes = to_bytes(model);
  session_.reset(result_of<OrtSession*>(api().CreateSessionFromArray, environment, bytes.data(),
                                        bytes.size(), options.get()),
                 api().ReleaseSession);
  for (const Value& output : model.graph().outputs()) outputs_.push_back(output.name());
}

NamedTensors Oracle::run(const NamedTensors& inputs) const {
  std::vector<OwnedValue> owned;
  std::vector<const OrtValue*> fed;
  std::vector<const char*> names;
  for (const auto& [name, tensor] : inputs) {
    names.push_back(name.c_str());
    fed.push_back(owned.emplace_back(to_ort(tensor)).get());
  }
  for (const std::string& name : outputs_) names.push_back(name.c_str());
  std::vector<OrtValue*> values(outputs_.size());
  must(api().Run(session_.get(), nullptr, names.data(), fed.data(), fed.size(), &names[fed.size()],
                 values.size(), values.data()));
  NamedTensors results;
  for (std::size_t i = 0; i < values.size(); ++i) {
    results.emplace_back(outputs_[i], from_ort({values[i], api().ReleaseValue}));
  }
  return results;
}

}  // namespace onnx_surgeon::test
