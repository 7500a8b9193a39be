#include "onnx_surgeon/error.h"

#include <utility>

namespace onnx_surgeon {

Error::Error(ErrorCode code, std::string cause) : code_(code), message_(std::move(cause)) {
  compose();
}

Error& Error::at(std::string_view place) {
  message_.insert(0, printable(place) + ": ");
  return compose();
}

Error& Error::hint(std::string advice) {
  hint_ = std::move(advice);
  return compose();
}

Error& Error::compose() {
  what_ = hint_.empty() ? message_ : message_ + "\n  hint: " + hint_;
  return *this;
}

}  // namespace onnx_surgeon
