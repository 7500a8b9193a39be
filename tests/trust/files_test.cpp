// Outputs that are more than a name in a folder, and inputs that change under a loaded model.

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fstream>

#include "scene.h"

namespace onnx_surgeon::test {

TEST_CASE("a replaced file keeps its mode, owner and extended attributes") {
  const Scene scene;
  const std::filesystem::path out = scene / "out.onnx";
  const uid_t owner = ::chown(out.c_str(), 1234, 1234) == 0 ? 1234 : ::geteuid();
  const bool has_attribute = ::setxattr(out.c_str(), "user.origin", "lab", 3, 0) == 0;
  REQUIRE(::chmod(out.c_str(), 0640) == 0);
  save(weighty_model(), out);

  struct stat status{};
  REQUIRE(::stat(out.c_str(), &status) == 0);
  CHECK((status.st_mode & 0777U) == 0640);
  CHECK(status.st_uid == owner);
  if (!has_attribute) SKIP("this file system has no extended attributes");
  std::string value(3, ' ');
  ::getxattr(out.c_str(), "user.origin", value.data(), value.size());
  CHECK(value == "lab");
}

TEST_CASE("a name for an open descriptor is written as cp writes it") {
  const std::string output =
      GENERATE("/dev/stdout >> out.onnx", "/dev/fd/3 3<> out.onnx", "/proc/self/fd/1 > out.onnx");
  INFO(output);
  const Scene scene;
  write_file(scene / "out.onnx", std::string(50'000, 'x'));
  std::filesystem::create_hard_link(scene / "out.onnx", scene / "same");
  CHECK(scene.run("in.onnx " + output).status == 0);
  CHECK((read_file(scene / "same") == read_file(scene / "in.onnx")));
}

TEST_CASE("a descriptor of the input itself does not destroy it") {
  const Scene scene;
  CHECK(scene.run("in.onnx /dev/fd/3 3<> in.onnx").status == 0);
  CHECK((read_file(scene / "in.onnx") == to_bytes(weighty_model())));
  scene.check_refused("read from", "in.onnx - >> in.onnx");
}

TEST_CASE("an output that is mounted, as in a container, is written through") {
  const Scene scene;
  write_file(scene / "mounted.onnx", "");
  const auto with_mount = [&](const std::string& line) {
    return run_command({"unshare", "--map-root-user", "--mount", "bash", "-c",
                        "cd \"$0\" && mount --bind out.onnx mounted.onnx && " + line, scene / ".",
                        program()});
  };
  if (with_mount("true").status != 0) SKIP("files cannot be mounted here");
  CHECK(with_mount("\"$1\" in.onnx mounted.onnx").status == 0);
  CHECK((read_file(scene / "out.onnx") == read_file(scene / "in.onnx")));
}

TEST_CASE("reading a weight whose file has changed throws") {
  const bool is_external = GENERATE(false, true);
  const Scene scene(is_external ? WeightStorage::external : WeightStorage::embedded);
  const Model mapped = load(scene / "in.onnx");
  const Model copied = load(scene / "in.onnx", {.mapped = false});
  std::fstream(scene / (is_external ? "in.onnx.data" : "in.onnx")).seekp(2000) << "changed";

  const auto read = [](const Model& model) {
    return model.graph().value("w").constant()->to_doubles();
  };
  CHECK(error_of([&] { read(mapped); }).message().find("was changed") != std::string::npos);
  if (is_external) {
    CHECK_THROWS_AS(read(copied), Error);
  } else {
    CHECK(read(copied) == read(weighty_model()));
  }
}

TEST_CASE("a host's own bus error reaches its handler with the address") {
  const Scene scene;
  const ProgramResult result = run_command({RECOVERING_HOST, scene / "in.onnx"});
  INFO(result.err);
  CHECK(result.status == 0);
}

}  // namespace onnx_surgeon::test
