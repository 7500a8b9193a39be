#include <future>
#include <set>

#include "helpers.h"
#include "support/wire.h"

namespace onnx_surgeon::test {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t weight_elements = 20'000;
constexpr std::size_t weight_bytes = 4 * weight_elements;

/// Its outputs are its weights; one of them is in a Constant node in a subgraph.
Model weighty_model(float first = 0) {
  Model model;
  Graph& graph = model.graph();
  graph.add_output(graph.add_initializer("large", ramp(weight_elements, first)));
  graph.add_output(graph.add_initializer("small", ramp(2, first)));
  Builder build = Builder::at_end(graph);
  const Node choice = build.node({"If", {build.scalar(1, DataType::boolean)}});
  for (const char* branch : {"then_branch", "else_branch"}) {
    Graph& body = choice.add_subgraph(branch);
    body.add_output(Builder::at_end(body).op("Constant", {}, {{"value", ramp(256, ++first)}}));
  }
  choice.output().set_type({DataType::float32, {256}});
  graph.add_output(choice.output());
  return model;
}

std::string files_in(const fs::path& folder) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : " ") + name;
  return text;
}

bool holds(const fs::path& path, const Model& model) {
  return to_bytes(load(path)) == to_bytes(model);
}

const SaveOptions external{.weights = WeightStorage::external};
const SaveOptions embedded{.weights = WeightStorage::embedded};
const SaveOptions kept{.weights = WeightStorage::keep_external};

TEST_CASE("weights go where WeightStorage says") {
  const TempDir dir;
  const Model model = weighty_model();
  save(model, dir / "a.onnx");
  CHECK(read_file(dir / "a.onnx") == to_bytes(model));
  save(load(dir / "a.onnx"), dir / "b.onnx", external);
  CHECK(fs::file_size(dir / "b.onnx") < 1024);
  save(load(dir / "b.onnx"), dir / "c.onnx");
  save(load(dir / "b.onnx"), dir / "d.onnx", embedded);
  save(load(dir / "b.onnx"), dir / "e.onnx", kept);
  CHECK(files_in(dir.path()) == "a.onnx b.onnx b.onnx.data c.onnx c.onnx.data d.onnx e.onnx");
  CHECK(read_file(dir / "e.onnx") == read_file(dir / "b.onnx"));
  for (const char* name : {"b.onnx", "c.onnx", "d.onnx", "e.onnx"}) CHECK(holds(dir / name, model));
  check_same_results(model, load(dir / "c.onnx"));
}

const SaveOptions replacing{.weights = WeightStorage::external, .replace_data = true};

TEST_CASE("other weights get a new file, and the old one stays for whoever needs it") {
  const TempDir dir;
  const fs::path path = dir / "m.onnx";
  save(weighty_model(), path, external);
  fs::create_directory(dir / "backup");
  fs::copy_file(path, dir / "backup/graph");
  const std::string weights = read_file(dir / "m.onnx.data");

  const SavedFiles saved = save(weighty_model(7), path, external);
  CHECK(holds(path, weighty_model(7)));
  CHECK(saved.data_files == std::vector{fs::canonical(dir / "m.onnx.1.data")});
  CHECK(saved.old_data_files == std::vector{fs::canonical(dir / "m.onnx.data")});
  save(weighty_model(9), path, external);
  save(load(path), path, embedded);
  CHECK(files_in(dir.path()) == "backup m.onnx m.onnx.1.data m.onnx.2.data m.onnx.data");
  CHECK((read_file(dir / "m.onnx.data") == weights));
  fs::rename(dir / "backup/graph", path);
  CHECK(holds(path, weighty_model()));
}

TEST_CASE("a file that holds the right bytes is used again") {
  const TempDir dir;
  const fs::path path = dir / "m.onnx";
  save(weighty_model(), path, external);
  const auto written = fs::last_write_time(dir / "m.onnx.data");
  Model model = weighty_model();
  SECTION("the same build twice") {}
  SECTION("with the old graph gone") { fs::remove(path); }
  SECTION("an edit in place that touches no weight") {
    model = load(path);
    model.graph().value("large").rename("renamed");
  }
  CHECK(save(model, path, external).old_data_files.empty());
  CHECK(files_in(dir.path()) == "m.onnx m.onnx.data");
  CHECK(fs::last_write_time(dir / "m.onnx.data") == written);
  CHECK(holds(path, model));
}

TEST_CASE("a file with a second link is not used again, as ONNX's loader refuses it") {
  const TempDir dir;
  save(weighty_model(), dir / "m.onnx", external);
  fs::create_hard_link(dir / "m.onnx.data", dir / "twin");
  save(weighty_model(), dir / "m.onnx", external);
  CHECK(files_in(dir.path()) == "m.onnx m.onnx.1.data m.onnx.data twin");
}

TEST_CASE("replace_data ends with the model and one data file") {
  const TempDir dir;
  const fs::path path = dir / "m.onnx";
  save(weighty_model(), dir / "other.onnx", external);
  for (const float first : {1.0F, 2.0F, 3.0F}) save(weighty_model(first), path, external);
  const Model earlier = load(path);
  SECTION("from memory") { save(weighty_model(3), path, replacing); }
  SECTION("in place") { save(load(path), path, replacing); }
  CHECK(files_in(dir.path()) == "m.onnx m.onnx.data other.onnx other.onnx.data");
  CHECK(holds(path, weighty_model(3)));
  CHECK(holds(path, earlier));

  save(load(path), path, {.weights = WeightStorage::embedded, .replace_data = true});
  CHECK(files_in(dir.path()) == "m.onnx other.onnx other.onnx.data");
}

TEST_CASE("no save destroys the weights of its input") {
  const TempDir dir;
  save(weighty_model(), dir / "m.onnx", external);
  fs::copy_file(dir / "m.onnx", dir / "variant.onnx");
  CHECK_FAILS(save(load(dir / "variant.onnx"), dir / "m.onnx", replacing), unsupported, "destroy");
  fs::create_hard_link(dir / "m.onnx.data", dir / "weights");
  CHECK_FAILS(save(load(dir / "m.onnx"), dir / "weights"), invalid_argument, "own weights");
  CHECK(holds(dir / "variant.onnx", weighty_model()));
}

TEST_CASE("writers that race never pair one's graph with another's weights") {
  const TempDir dir;
  const auto marked = [](int mark) {
    Model model = weighty_model(static_cast<float>(mark));
    model.set_metadata({.doc_string = std::to_string(mark)});
    return model;
  };
  for (int round = 0; round < 20; ++round) {
    const fs::path path = dir / (std::to_string(round) + ".onnx");
    const auto write = [&](int mark) { save(marked(mark), path, external); };
    auto other = std::async(std::launch::async, write, 1);
    write(2);
    other.get();
    CHECK((holds(path, marked(1)) || holds(path, marked(2))));
  }
}

TEST_CASE("tied weights are written once") {
  const TempDir dir;
  const Model model;
  const Tensor weight = ramp(weight_elements);
  model.graph().add_initializer("embedding", weight);
  model.graph().add_initializer("head", weight.reshaped({2, weight_elements / 2}));
  save(model, dir / "a.onnx", external);
  save(load(dir / "a.onnx"), dir / "b.onnx");
  CHECK(fs::file_size(dir / "b.onnx.data") == weight_bytes);
  CHECK(holds(dir / "b.onnx", model));
}

TEST_CASE("keep_external writes only the weights that are new") {
  const TempDir dir;
  fs::create_directory(dir / "sub");
  save(weighty_model(), dir / "sub/m.onnx", external);
  const Model model = load(dir / "sub/m.onnx");
  model.graph().add_initializer("added", ramp(1000));
  save(model, dir / "above.onnx", kept);
  CHECK(fs::file_size(dir / "above.onnx.data") == 4000);
  CHECK(holds(dir / "above.onnx", model));

  save(model, dir / "sub/m.onnx", kept);
  CHECK(files_in(dir / "sub") == "m.onnx m.onnx.1.data m.onnx.data");
  CHECK(holds(dir / "sub/m.onnx", model));

  const TempDir elsewhere;
  CHECK_FAILS(save(model, elsewhere / "m.onnx", kept), unsupported, "outside the output's folder");
  CHECK(files_in(elsewhere.path()).empty());
}

TEST_CASE("a buffer finds external data only in a folder that it is given") {
  const TempDir dir;
  save(weighty_model(), dir / "m.onnx", external);
  const std::string bytes = read_file(dir / "m.onnx");
  CHECK(to_bytes(from_bytes(bytes, dir.path())) == to_bytes(weighty_model()));
  CHECK_FAILS(from_bytes(bytes), unsupported, "no folder");
}

TEST_CASE("a model past 2 GiB is edited without reading or writing its weights") {
  using namespace wire;
  const TempDir dir;
  constexpr std::int64_t size = 5LL << 30;
  // The file is one hole, and takes no room.
  write_file(dir / "weights", "");
  fs::resize_file(dir / "weights", size + 3);
  write_file(dir / "m.onnx", model(field(5, tensor("w", DataType::uint8, size) +
                                                field(13, entry("location", "weights")) +
                                                field(13, entry("offset", "3")) + number(14, 1))));
  const Model huge = load(dir / "m.onnx");
  huge.graph().value("w").rename("renamed");
  save(huge, dir / "out.onnx", kept);
  CHECK(load(dir / "out.onnx").graph().value("renamed").constant().value().dims() == Ints{size});
  CHECK_FAILS(to_bytes(huge), limit_exceeded, "2 GiB");
  CHECK_FAILS(save(huge, dir / "inside.onnx", embedded), limit_exceeded, "2 GiB");
  CHECK(files_in(dir.path()) == "m.onnx out.onnx weights");
}

TEST_CASE("progress rises to the bytes written") {
  const TempDir dir;
  std::uint64_t last = 0;
  std::uint64_t announced = 0;
  save(weighty_model(), dir / "m.onnx",
       {WeightStorage::external, [&](std::uint64_t done, std::uint64_t total) {
          CHECK(done >= last);
          last = done;
          announced = total;
        }});
  CHECK(last == announced);
  CHECK(last == fs::file_size(dir / "m.onnx") + fs::file_size(dir / "m.onnx.data"));
}

}  // namespace
}  // namespace onnx_surgeon::test
