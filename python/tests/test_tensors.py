"""Arrays, files and protos, with the onnx package as the judge."""

import gc
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx_surgeon as surgeon
import pytest
from onnx import helper, numpy_helper
from onnx_surgeon import Builder, DataType, Error, ErrorCode, Model, Tensor

PACKED = [DataType.uint4, DataType.int4, DataType.float4e2m1, DataType.uint2, DataType.int2]
PACKED += [DataType.float6e2m3, DataType.float6e3m2]
VIEWABLE = [each for each in DataType if each not in [DataType.undefined, DataType.string, *PACKED]]


def holding(array: Any) -> Model:
    model = Model()
    model.graph.add_output(Builder.at_end(model.graph).constant(array, "w"))
    return model


def weight_of(model: Model) -> Tensor:
    weight = model.graph.value("w").constant
    assert weight is not None
    return weight


@pytest.mark.parametrize("dtype", VIEWABLE, ids=lambda dtype: dtype.name)
def test_every_element_type_crosses_both_ways(dtype: DataType) -> None:
    array = np.array([[1, 2], [4, 1]]).astype(helper.tensor_dtype_to_np_dtype(dtype))
    model = holding(array)
    saved = surgeon.to_proto(model).graph.initializer[0]
    assert saved.data_type == dtype
    for back in weight_of(model).numpy(), numpy_helper.to_array(saved):
        assert (back.dtype, back.shape, back.tobytes()) == (array.dtype, (2, 2), array.tobytes())


@pytest.mark.parametrize(
    "array",
    [
        np.arange(6).reshape(2, 3).T,
        np.arange(6)[::2],
        np.arange(3, dtype=">f4"),
        np.float32(1.5),
        np.zeros((0, 3)),
        [[1, 2]],
        np.array(["a", "é"]),
        np.array([b"\xff", "b"], dtype=object),
    ],
    ids=repr,
)
def test_any_layout_keeps_its_elements(array: Any) -> None:
    back = Tensor(array).numpy()
    assert (back.shape, back.tolist()) == (np.shape(array), np.asarray(array).tolist())


def test_packed_elements_come_as_bytes() -> None:
    tensor = Tensor.from_bytes(DataType.uint4, [3], b"\x21\x03")
    assert tensor.raw().tolist() == [0x21, 0x03]
    with pytest.raises(Error, match="raw"):
        tensor.numpy()


@pytest.mark.parametrize("array", [[object()], np.zeros(1, "datetime64[s]")])
def test_other_arrays_are_refused(array: Any) -> None:
    with pytest.raises(Error) as raised:
        Tensor(array)
    assert raised.value.code == ErrorCode.invalid_argument


@pytest.mark.parametrize(
    "weights", [surgeon.WeightStorage.embedded, surgeon.WeightStorage.external]
)
def test_a_weight_is_a_view_of_its_file(tmp_path: Path, weights: surgeon.WeightStorage) -> None:
    values = np.arange(1 << 20, dtype=np.float32)
    surgeon.save(holding(values), tmp_path / "m.onnx", weights=weights)
    view = np.asarray(weight_of(surgeon.load(tmp_path / "m.onnx", mapped=True)))
    gc.collect()

    maps = [line for line in Path("/proc/self/maps").read_text().splitlines() if "m.onnx" in line]
    spans = [[int(end, 16) for end in line.split()[0].split("-")] for line in maps]
    assert any(start <= view.ctypes.data < end for start, end in spans)
    np.testing.assert_array_equal(view, values)
    with pytest.raises(ValueError, match="read-only"):
        view[0] = 1
    with pytest.raises(ValueError, match="WRITEABLE"):
        view.flags.writeable = True


def test_a_loaded_model_can_be_written_over_its_own_file(tmp_path: Path) -> None:
    path = tmp_path / "m.onnx"
    values = np.arange(10_000, dtype=np.float32)
    surgeon.save(holding(values), path)
    model, mapped = surgeon.load(path), surgeon.load(path, mapped=True)
    view = weight_of(model).numpy()
    with open(path, "wb") as file:
        file.write(surgeon.to_bytes(model))
    np.testing.assert_array_equal(weight_of(surgeon.load(path)).numpy(), values)

    path.write_bytes(bytes(50_000))
    np.testing.assert_array_equal(view, values)
    with pytest.raises(Error, match="was changed"):
        weight_of(mapped).numpy()


def test_save_says_where_the_weights_are(tmp_path: Path) -> None:
    def save(value: float, replace: bool) -> list[list[str]]:
        saved = surgeon.save(
            holding(np.full(1000, value)),
            tmp_path / "m.onnx",
            weights=surgeon.WeightStorage.external,
            replace_data=replace,
        )
        return [[path.name for path in paths] for paths in (saved.data_files, saved.old_data_files)]

    assert save(1, False) == [["m.onnx.data"], []]
    assert save(2, False) == [["m.onnx.1.data"], ["m.onnx.data"]]
    assert save(3, True) == [["m.onnx.data"], []]


def test_a_tensor_does_not_follow_the_array_it_was_made_from() -> None:
    array = np.ones(3)
    tensor = Tensor(array)
    array[0] = 5
    assert tensor == Tensor(np.ones(3)) != tensor.cast(DataType.float16)
    assert np.array(tensor).flags.writeable


def test_a_proto_comes_back_the_same(testdata: Path) -> None:
    proto = onnx.parser.parse_model((testdata / "classifier.onnxtxt").read_text())
    # The parser's spellings, an empty domain and lists of numbers, are not those that are saved.
    for node in proto.graph.node:
        node.ClearField("domain")
    for weight in proto.graph.initializer:
        weight.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weight), weight.name))
    assert surgeon.to_proto(surgeon.from_proto(proto)) == proto


def test_a_proto_finds_its_external_data_in_a_folder(tmp_path: Path) -> None:
    values = np.arange(4096.0)
    surgeon.save(holding(values), tmp_path / "m.onnx", weights=surgeon.WeightStorage.external)
    proto = onnx.load(tmp_path / "m.onnx", load_external_data=False)
    assert weight_of(surgeon.from_proto(proto, tmp_path)) == Tensor(values)
    with pytest.raises(Error):
        surgeon.from_proto(proto)


def test_errors_carry_their_code_and_place(tmp_path: Path) -> None:
    with pytest.raises(Error, match="absent") as raised:
        surgeon.load(tmp_path / "absent\udcff.onnx")
    assert raised.value.code == ErrorCode.io
    with pytest.raises(Error) as raised:
        surgeon.from_bytes(b"\xff\xff\xff")
    assert raised.value.code == ErrorCode.invalid_model
