"""Does the main job beside other modules, imported in the order that the arguments give.

The path of a libstdc++ stands for a package, such as PyTorch, that loads the system's copy globally.
"""

import ctypes
import importlib
import sys
from pathlib import Path

for name in sys.argv[1:]:
    if "/" in name:
        ctypes.CDLL(name, ctypes.RTLD_GLOBAL)
    else:
        importlib.import_module(name)


def main() -> None:
    import numpy as np
    import onnx
    import onnx_surgeon as surgeon
    import onnxruntime

    model = surgeon.from_proto(
        onnx.parser.parse_model(Path("testdata/detector.onnxtxt").read_text())
    )
    surgeon.passes.add_nms(model, topk=20)
    surgeon.passes.preproc(model, "testdata/preproc.yaml")
    surgeon.passes.simplify(model)
    surgeon.check(model)
    assert "EfficientNMS_TRT" in surgeon.to_text(model)

    picture = np.zeros((1, 3, 384, 576), np.uint8)
    picture[0, 0, 100:160, 200:260] = 255
    feed = {model.graph.inputs[0].name: picture}
    ours = surgeon.run(model, feed)
    assert ours["num_dets"].item() > 0
    assert surgeon.runtime_version() == onnxruntime.__version__

    surgeon.passes.lower(model)
    proto = surgeon.to_proto(model)
    onnx.checker.check_model(proto, full_check=True)
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    np.testing.assert_array_equal(session.run(["num_dets"], feed)[0], ours["num_dets"])

    try:
        surgeon.from_text("not a model")
    except surgeon.Error as error:
        assert error.code == surgeon.ErrorCode.invalid_model
    else:
        raise AssertionError("an error was lost between the libraries")


main()
