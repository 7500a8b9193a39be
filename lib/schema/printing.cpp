// Printing ONNX text with every weight in it, and finding what the text has lost.

#include <fmt/format.h>
#include <google/protobuf/util/message_differencer.h>
#include <onnx/defs/printer.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstring>
#include <sstream>

#include "onnx_surgeon/raw_elements.h"
#include "onnx_surgeon/spelling.h"
#include "schema/libonnx.h"
#include "schema/model_proto.h"

namespace onnx_surgeon::detail {
namespace {

using google::protobuf::Message;
using google::protobuf::util::MessageDifferencer;

// libonnx rounds floats and leaves out most other types, but prints external-data entries as they
// are. So the elements are spelt here, and travel through its printer as such an entry.
constexpr std::string_view elements_key = "\1elements";

template <class T>
std::string spelt_elements(const std::string& raw) {
  std::string text;
  for (std::size_t at = 0; at + sizeof(T) <= raw.size(); at += sizeof(T)) {
    T number{};
    std::memcpy(&number, &raw[at], sizeof(T));
    if (at > 0) text += ',';
    if constexpr (std::is_floating_point_v<T>) {
      // The parser takes a subnormal number only if it has every digit.
      if (std::fpclassify(number) == FP_SUBNORMAL) {
        fmt::format_to(std::back_inserter(text), "{:.767g}", static_cast<double>(number));
        continue;
      }
    }
    fmt::format_to(std::back_inserter(text), "{}", number);
  }
  return text;
}

/// As in ONNX's typed fields, short floats go by their bits, and 4-bit and 2-bit types by the byte.
std::string spelt_elements(const onnx::TensorProto& tensor) {
  using enum DataType;
  const auto dtype = static_cast<DataType>(tensor.data_type());
  const std::string& raw = tensor.raw_data();
  if (bit_width(dtype) == 6) {
    std::size_t count = 1;
    for (const std::int64_t dim : tensor.dims()) count *= static_cast<std::size_t>(dim);
    const auto codes = unpack_elements(std::as_bytes(std::span(raw)), 6, count);
    return spelt_elements<std::uint8_t>({reinterpret_cast<const char*>(codes.data()), count});
  }
  if (dtype == float32 || dtype == complex64) return spelt_elements<float>(raw);
  if (dtype == float64 || dtype == complex128) return spelt_elements<double>(raw);
  if (dtype == int8) return spelt_elements<std::int8_t>(raw);
  if (dtype == int16) return spelt_elements<std::int16_t>(raw);
  if (dtype == int32) return spelt_elements<std::int32_t>(raw);
  if (dtype == int64) return spelt_elements<std::int64_t>(raw);
  if (dtype == uint32) return spelt_elements<std::uint32_t>(raw);
  if (dtype == uint64) return spelt_elements<std::uint64_t>(raw);
  return bit_width(dtype) == 16 ? spelt_elements<std::uint16_t>(raw)
                                : spelt_elements<std::uint8_t>(raw);
}

bool is_identifier(std::string_view name) {
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return name.find_first_of("0123456789") != 0 && std::ranges::all_of(name, is_letter);
}

void spell_tensors(Message& message) {
  // Here the parser cannot read the quotes that the printer writes.
  if (auto* attribute = google::protobuf::DynamicCastMessage<onnx::AttributeProto>(&message);
      attribute && !is_identifier(attribute->t().name())) {
    attribute->mutable_t()->clear_name();
  }
  if (auto* tensor = google::protobuf::DynamicCastMessage<onnx::TensorProto>(&message)) {
    // The printer leaves out the opening brace of an empty list of strings.
    const bool has_no_strings =
        tensor->data_type() == onnx::TensorProto::STRING && tensor->string_data().empty();
    if (!tensor->has_raw_data() && !has_no_strings) return;
    onnx::StringStringEntryProto& entry = *tensor->add_external_data();
    entry.set_key(elements_key);
    entry.set_value(spelt_elements(*tensor));
    tensor->set_data_location(onnx::TensorProto::EXTERNAL);
    return;
  }
  const auto& reflection = *message.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const auto* field : fields) {
    if (!field->message_type()) continue;
    if (!field->is_repeated()) spell_tensors(*reflection.MutableMessage(&message, field));
    for (int i = 0; field->is_repeated() && i < reflection.FieldSize(message, field); ++i) {
      spell_tensors(*reflection.MutableRepeatedMessage(&message, field, i));
    }
  }
}

/// Turns each ["\1elements": "1,2"] into {1,2}.
std::string with_elements_in_braces(std::string_view printed) {
  const std::string opening = fmt::format("[\"{}\": \"", elements_key);
  std::string text;
  for (auto at = printed.find(opening); at != printed.npos; at = printed.find(opening)) {
    text.append(printed.substr(0, at)).append(text.ends_with(' ') ? "{" : " {");
    printed.remove_prefix(at + opening.size());
    const std::size_t end = printed.find('"');
    text.append(printed.substr(0, end)).append("}");
    printed.remove_prefix(end + 2);
  }
  return text.append(printed);
}

class FirstDifference final : public MessageDifferencer::Reporter {
 public:
  using Path = std::vector<MessageDifferencer::SpecificField>;

  void ReportAdded(const Message& a, const Message& b, const Path& path) override {
    ReportModified(a, b, path);
  }
  void ReportDeleted(const Message& a, const Message& b, const Path& path) override {
    ReportModified(a, b, path);
  }
  void ReportModified(const Message& /*a*/, const Message& /*b*/, const Path& path) override {
    if (found) return;
    found.emplace();
    for (const auto& step : path) {
      if (!found->empty()) *found += '.';
      *found += step.field ? std::string(step.field->name()) : "(a field of a later ONNX)";
      if (step.index >= 0) *found += fmt::format("[{}]", step.index);
    }
  }

  std::optional<std::string> found;
};

}  // namespace

std::string print_text(const std::string& model) {
  onnx::ModelProto proto = model_proto(model);
  spell_tensors(proto);
  std::ostringstream text;
  text.precision(9);
  text << proto << '\n';
  return with_elements_in_braces(text.view());
}

std::optional<std::string> first_difference(const std::string& model, const std::string& other) {
  if (model == other) return std::nullopt;
  FirstDifference reporter;
  MessageDifferencer differencer;
  differencer.ReportDifferencesTo(&reporter);
  differencer.Compare(model_proto(model), model_proto(other));
  return reporter.found ? "the model's " + *reporter.found : reporter.found;
}

}  // namespace onnx_surgeon::detail
