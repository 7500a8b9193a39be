// What happens to people by accident: each gets its own message, and changes no file.

#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "scene.h"

namespace onnx_surgeon::test {
namespace {

using namespace std::string_literals;
namespace fs = std::filesystem;

const std::string lfs_pointer =
    "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n";

std::string model_with_data_at(const std::string& location, const std::string& offset = "0") {
  const auto entry = [](const std::string& key, const std::string& value) {
    return wire::field(13, wire::field(1, key) + wire::field(2, value));
  };
  return model_around(wire::field(5, wire::number(1, 1000) + wire::number(2, 1) +
                                         wire::field(8, "w") + entry("location", location) +
                                         entry("offset", offset) + wire::number(14, 1)));
}

}  // namespace

TEST_CASE("a file that is not a model is named for what it is") {
  const Scene scene;
  const std::string whole = read_file(scene / "in.onnx");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "empty"},
      {whole.substr(0, whole.size() / 2), "truncated"},
      {lfs_pointer, "git lfs pull"},
      {"\xef\xbb\xbf\r\n<!DOCTYPE HTML>\r\n<html>Sign in</html>", "web page"},
      {"{\"error\": \"not found\"}", "JSON"},
      {"PK\x03\x04" + std::string(26, '\0') + "archive/data.pkl", "torch.onnx.export"},
      {"\x80\x02\x8a\x0a legacy checkpoint", "torch.onnx.export"},
      {"\x10\0\0\0\0\0\0\0{\"w\":{}}        "s, "safetensors"},
      {wire::field(1, wire::field(3, wire::field(1, "feed"))), "paddle2onnx"},
      {"\x1f\x8b\x08\0 packed"s, "gzip"}};
  for (const auto& [bytes, cause] : cases) {
    write_file(scene / "in.onnx", bytes);
    scene.check_refused(cause);
  }
}

TEST_CASE("a model that is cut short anywhere is refused") {
  const std::string whole = to_bytes(weighty_model(0, 4));
  for (std::size_t size = 0; size < whole.size(); size += size % 64 < 8 || size < 200 ? 1 : 56) {
    INFO(size << " of " << whole.size() << " bytes");
    CHECK_THROWS_AS(from_bytes(whole.substr(0, size)), Error);
  }
  CHECK_THROWS_AS(from_bytes(whole.substr(0, whole.size() - 1)), Error);
}

TEST_CASE("a broken graph is refused, with the name of what is broken") {
  const Scene scene;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"a = Add(x, b)\n b = Relu(a)\n y = Relu(b)", "cycle"},
      {"y = Add(x, nowhere)", "'nowhere'"},
      {"z = Relu(x)", "'y'"},
      {"again = Relu(x)\n again = Neg(x)\n y = Relu(again)", "'again'"}};
  for (const auto& [body, cause] : cases) {
    write_file(scene / "in.onnxtxt",
               "<ir_version: 8, opset_import: [\"\": 17]> g (float x) => (float y) {" + body + "}");
    scene.check_refused(cause, "--pass cleanup in.onnxtxt out.onnx");
  }
  // Ten floats are declared, and one is given, as raw bytes and then as a list.
  for (const unsigned field : {9, 4}) {
    const std::string head = wire::number(1, 10) + wire::number(2, 1) + wire::field(8, "stunted");
    write_file(scene / "in.onnx", model_around(wire::field(5, head + wire::field(field, "1234"))));
    scene.check_refused("'stunted'");
  }
}

TEST_CASE("external data that is missing, short or a pointer is named") {
  const Scene scene(WeightStorage::external);
  fs::resize_file(scene / "in.onnx.data", 4100);
  scene.check_refused("'in.onnx.data' is cut short");
  write_file(scene / "in.onnx.data", lfs_pointer);
  scene.check_refused("git lfs pull");
  fs::remove(scene / "in.onnx.data");
  scene.check_refused("in.onnx.data': No such file");
  scene.check_refused("no folder", "< out.onnx");
}

TEST_CASE("external data may not lie outside the model's folder") {
  const Scene scene(WeightStorage::external);
  fs::create_directories(scene / "in");
  fs::create_symlink("../in.onnx.data", scene / "in/link");
  fs::create_directory_symlink("..", scene / "in/up");
  for (const std::string& location : {"../in.onnx.data"s, "a/../../in.onnx.data"s, "link"s,
                                      "up/in.onnx.data"s, (scene / "in.onnx.data").string()}) {
    write_file(scene / "in/model.onnx", model_with_data_at(location));
    scene.check_refused("outside the model's folder", "in/model.onnx out.onnx");
  }
}

TEST_CASE("an offset into external data must be a count that fits the file") {
  const Scene scene(WeightStorage::external);
  for (const char* offset : {"-1", "1e3", "18446744073709551615", "99999999999999999999"}) {
    write_file(scene / "in.onnx", model_with_data_at("in.onnx.data", offset));
    scene.check_refused(offset);
  }
}

TEST_CASE("Hugging Face's cache of links loads, and saving over a link leaves its blobs alone") {
  const Scene scene(WeightStorage::external);
  fs::create_directories(scene / "blobs");
  fs::create_directories(scene / "snapshots/main");
  for (const auto& [name, blob] : {std::pair{"in.onnx"s, "aa"s}, {"in.onnx.data"s, "bb"s}}) {
    fs::rename(scene / name, scene / "blobs" / blob);
    fs::create_symlink("../../blobs/" + blob, scene / "snapshots/main" / name);
  }
  const fs::path linked = scene / "snapshots/main/in.onnx";
  const auto before = scene.files();
  save(load(linked), linked);
  CHECK((to_bytes(load(linked)) == to_bytes(weighty_model())));
  for (const char* blob : {"blobs/aa", "blobs/bb"}) {
    CHECK((read_file(scene / blob) == before.at(blob)));
  }
}

TEST_CASE("an output that cannot be written leaves the earlier one") {
  for (const auto weights : {WeightStorage::embedded, WeightStorage::external}) {
    const Scene scene(weights);
    scene.check_refused("disk is full", "in.onnx out.onnx", "ulimit -f 2");
    scene.check_refused("disk is full", "--pass fp16 in.onnx in.onnx", "ulimit -f 1");
    scene.check_refused("nowhere': No such file", "in.onnx nowhere/out.onnx");
    scene.check_refused("a folder", "in.onnx .");
  }
}

TEST_CASE("an unwritable folder is named") {
  const Scene scene;
  const auto before = scene.files();
  const Model model = weighty_model();
  fs::permissions(scene / ".", fs::perms(0555));
  // Root may write anywhere.
  constexpr uid_t nobody = 65534;
  const uid_t user = ::geteuid();
  if (user == 0 && ::seteuid(nobody) != 0) SKIP("root cannot become another user here");
  CHECK_THROWS_WITH(save(model, scene / "out.onnx"),
                    Catch::Matchers::ContainsSubstring("cannot write in folder"));
  REQUIRE(::seteuid(user) == 0);
  fs::permissions(scene / ".", fs::perms::owner_all);
  CHECK((scene.files() == before));
}

TEST_CASE("a closed pipe is an error, not a signal") {
  const Scene scene;
  scene.check_refused("has closed it", "in.onnx >&3", "exec 3> >(:); wait $!");
}

TEST_CASE("an input that is cut short while it is mapped is never saved") {
  for (const auto weights : {WeightStorage::embedded, WeightStorage::external}) {
    const Scene scene(weights);
    save(weighty_model(0, 100'000), scene / "big.onnx", {weights});
    const Model model = load(scene / "big.onnx");
    const auto mapped = model.graph().value("w").initializer()->bytes();
    fs::resize_file(scene / (weights == WeightStorage::external ? "big.onnx.data" : "big.onnx"), 9);
    // Unguarded, this would be a bus error.
    CHECK(mapped.back() == std::byte{0});
    const auto before = scene.files();
    const Error error = error_of([&] { save(model, scene / "out.onnx"); });
    CHECK(error.message().find("cut short while") != std::string::npos);
    CHECK((scene.files() == before));
  }
}

}  // namespace onnx_surgeon::test
