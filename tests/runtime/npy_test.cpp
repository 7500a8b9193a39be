#include "onnx_surgeon/npy.h"

#include <catch2/catch_test_macros.hpp>
#include <numeric>

#include "support/support.h"

namespace onnx_surgeon::test {
namespace {

Tensor counting(DataType dtype) {
  std::vector<double> values(24);
  std::iota(values.begin(), values.end(), 0);
  return Tensor::of_doubles(dtype, {2, 3, 4}, values);
}

Tensor load_with_header(const std::string& header, const std::string& payload) {
  const TempDir dir;
  write_file(dir / "a.npy", std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) +
                                '\0' + header + payload);
  return load_npy(dir / "a.npy");
}

}  // namespace

TEST_CASE("arrays that NumPy wrote are read in any order and byte order") {
  CHECK(load_npy(testdata("arrays/fortran_big_endian.npy")) == counting(DataType::float32));
  CHECK(load_npy(testdata("arrays/strings.npy")) == Tensor::of_strings({3}, {"a", "é图😀", ""}));
  CHECK(load_with_header("{'shape': (2L,), 'fortran_order': False, 'descr': '|S2'}",
                         std::string("aba\0", 4)) == Tensor::of_strings({2}, {"ab", "a"}));
}

TEST_CASE("archives are read stored, deflated and as zip64") {
  const NamedTensors expected{{"counts", counting(DataType::int16)},
                              {"flag", Tensor::scalar(1, DataType::boolean)}};
  for (const char* name : {"stored.npz", "deflated.npz", "zip64.npz"}) {
    INFO(name);
    CHECK(load_npz(testdata("arrays") / name) == expected);
  }
}

TEST_CASE("a saved array reads back") {
  const TempDir dir;
  for (const Tensor& tensor :
       {counting(DataType::float16), counting(DataType::uint64), Tensor::scalar(3, DataType::int8),
        Tensor::of<float>({0, 3}, {}), Tensor::of_strings({2, 1}, {"é图😀", ""})}) {
    save_npy(tensor, dir / "a.npy");
    CHECK(load_npy(dir / "a.npy") == tensor);
  }
  CHECK(error_of([&] { save_npy(counting(DataType::bfloat16), dir / "a.npy"); }).code() ==
        ErrorCode::unsupported);
  CHECK(error_of([&] { save_npy(counting(DataType::int8), dir / "no/a.npy"); }).code() ==
        ErrorCode::io);
}

TEST_CASE("a header that lies or asks for pickles is refused") {
  for (const char* fields :
       {"'descr': '|O', 'shape': (1,)", "'descr': [('a', '<f4')], 'shape': (1,)",
        "'descr': '<f16', 'shape': (1,)", "'descr': '<U0', 'shape': (99999999999,)",
        "'descr': '<f4', 'shape': (-1,)", "'descr': '<f4', 'shape': (5,)",
        "'descr': '<f4', 'shape': (4294967296, 4294967296)", "'descr': '<f4', 'shape': (1",
        "'descr': '<f4'"}) {
    INFO(fields);
    const std::string header = std::string("{'fortran_order': False, ") + fields + "}";
    CHECK(error_of([&] { load_with_header(header, std::string(16, 'x')); }).code() ==
          ErrorCode::invalid_file);
  }
}

TEST_CASE("an archive that is cut short is refused, and a damaged one never misread") {
  const TempDir dir;
  const std::string whole = read_file(testdata("arrays/zip64.npz"));
  const NamedTensors expected = load_npz(testdata("arrays/zip64.npz"));
  for (std::size_t at = 0; at < whole.size(); ++at) {
    INFO(at);
    write_file(dir / "a.npz", whole.substr(0, at));
    CHECK(error_of([&] { load_npz(dir / "a.npz"); }).code() == ErrorCode::invalid_file);

    std::string damaged = whole;
    damaged[at] = static_cast<char>(~damaged[at]);
    write_file(dir / "a.npz", damaged);
    try {
      const NamedTensors arrays = load_npz(dir / "a.npz");
      for (std::size_t i = 0; i < arrays.size(); ++i) CHECK(arrays[i].second == expected[i].second);
    } catch (const Error& error) {
      CHECK(error.message().find("a.npz") != std::string::npos);
    }
  }
}

}  // namespace onnx_surgeon::test
