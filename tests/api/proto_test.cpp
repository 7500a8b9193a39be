#include <onnx/onnx-ml.pb.h>
#include <onnx_surgeon/passes/simplify.h>
#include <onnx_surgeon/proto.h>

#include <catch2/catch_test_macros.hpp>

#include "support/support.h"

namespace onnx_surgeon::test {
namespace {

/// What Protobuf does past 2 GiB.
struct OversizedProto {
  // NOLINTNEXTLINE(readability-identifier-naming)
  static bool SerializeToString(std::string* /*bytes*/) { return false; }
};

}  // namespace

TEST_CASE("a ModelProto passes in and out") {
  auto proto = to_proto<onnx::ModelProto>(
      parse("g (float[2] x) => (float[2] y) { a = Identity(x)  y = Relu(a) }"));
  REQUIRE(proto.graph().node_size() == 2);
  proto.set_doc_string("from the caller");

  Model model = from_proto(proto);
  simplify(model);
  proto = to_proto<onnx::ModelProto>(model);
  REQUIRE(proto.graph().node_size() == 1);
  CHECK(proto.graph().node(0).op_type() == "Relu");
  CHECK(proto.doc_string() == "from the caller");
}

TEST_CASE("a ModelProto that cannot be serialised is refused") {
  CHECK(error_of([] { from_proto(OversizedProto()); }).code() == ErrorCode::limit_exceeded);
}

}  // namespace onnx_surgeon::test
