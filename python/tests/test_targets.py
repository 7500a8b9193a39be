import onnx_surgeon as surgeon
import pytest
from onnx_surgeon import Error, passes

POOL = """<ir_version: 8, opset_import: ["" : 17]>
g (float[1,1,2] x) => (float[1,1,2] y) { y, unread = MaxPool<kernel_shape = [1]>(x) }"""


def test_an_objection_is_listed_and_then_mended():
    model = surgeon.from_text(POOL)
    (objection,) = surgeon.check_target(model, "tensorrt").objections
    assert objection.nodes == ["y"]
    assert objection.repair
    assert passes.target(model, "tensorrt").counts["omit-outputs"] == 1
    assert surgeon.check_target(model, "tensorrt").objections == []


def test_an_unknown_target_is_an_error():
    assert "bnns" in surgeon.builtin_targets()
    with pytest.raises(Error, match="tensorrt-rtx"):
        surgeon.check_target(surgeon.from_text(POOL), "trt")
