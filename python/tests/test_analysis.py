import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx_surgeon as surgeon
import pytest
from onnx_surgeon import ChannelOrder, Error, ErrorCode, Model, PixelLayout, passes


def test_a_session_outlives_its_model_and_serves_threads(classifier: Model) -> None:
    session = surgeon.Session(classifier.clone(), threads=1)
    samples = [surgeon.sample_inputs(classifier, seed=seed) for seed in range(4)]
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(session.run, samples))
    for inputs, outputs in zip(samples, results, strict=True):
        (same,) = surgeon.compare_outputs(surgeon.run(classifier, inputs), outputs, rtol=0)
        assert same.name == "probabilities" and same.agrees
    assert not np.array_equal(results[0]["probabilities"], results[1]["probabilities"])
    with pytest.raises(Error, match="float64"):
        session.run({"image": np.zeros((1, 3, 32, 32))})


def test_samples_take_shapes_and_arrays_are_compared(classifier: Model) -> None:
    image = surgeon.sample_inputs(classifier, shapes={"image": [2, 3, 32, 32]})["image"]
    assert image.shape == (2, 3, 32, 32) and image.dtype == np.float32
    found = surgeon.compare_tensors([1.0, 2.0], [1.0, 2.5])
    assert (found.agrees, found.mismatches, found.largest_error) == (False, 1, 0.5)
    assert surgeon.compare_tensors([1.0, 2.0], [1.0, 2.5], atol=0.5).agrees


def test_census_diff_and_selection(swish: Model, classifier: Model) -> None:
    assert surgeon.take_census(swish).operators == {"Mul": 1, "Sigmoid": 1}
    census = surgeon.take_census(classifier)
    assert census.weights.bytes == sum(t.bytes for t in census.weights_by_type.values()) > 0

    changed = classifier.clone()
    assert surgeon.diff(classifier, changed) == []
    changed.graph.value("dense_bias").set_initializer(np.array([3, 0, 0], np.float32))
    (difference,) = surgeon.diff(classifier, changed)
    assert difference.kind == surgeon.DifferenceKind.changed
    assert difference.path == ["weight 'dense_bias'"]

    nodes = surgeon.select_nodes(swish.clone(), operators=["sig*"])
    model = nodes[0].graph.model
    assert "Sigmoid" in surgeon.to_dot(model, nodes) and "Mul" not in surgeon.to_dot(model, nodes)
    assert len(json.loads(surgeon.summary_json(model, nodes))["nodes"]) == 1
    with pytest.raises(Error, match="another model"):
        surgeon.to_dot(swish, nodes)


def test_a_picture_goes_in_and_boxes_come_out(
    detector: Model, testdata: Path, tmp_path: Path
) -> None:
    (tmp_path / "p.yaml").write_text(
        "norm: {mean: 127.5, std: 127.5}\npreproc: {control: [1,0,0,0]}"
    )
    passes.preproc(detector, tmp_path / "p.yaml")
    passes.add_nms(detector)
    passes.lower(detector)
    passes.partition(detector, "bnns")
    frame = detector.graph.input("image")
    described = surgeon.describe_input(frame)
    assert described and described.channels == ChannelOrder.bgr and described.resize == [128, 192]

    image = surgeon.load_image(testdata / "scene.png")
    fed = surgeon.feed_image(image, frame)
    assert np.array_equal(fed.tensor.numpy()[0], image[..., ::-1].transpose(2, 0, 1))
    inputs = {"image": fed.tensor}
    found = surgeon.read_detections(detector, fed, inputs, surgeon.run(detector, inputs)).found
    assert len(found) == 5
    for each in found:
        left, top, right, bottom = each.box
        centre = image[int(top + bottom) // 2, int(left + right) // 2]
        assert each.name == ["red", "green", "blue"][centre.argmax()]

    drawn = surgeon.draw_detections(image, found)
    surgeon.save_png(drawn, tmp_path / "boxes.png")
    assert np.array_equal(surgeon.load_image(tmp_path / "boxes.png"), drawn)
    assert not np.array_equal(drawn, image)


def test_detections_carry_rotated_boxes_keypoints_and_masks() -> None:
    model = surgeon.from_text("""<ir_version: 8, opset_import: ["" : 17]>
        g (uint8[1,4,8,3] x) => (int32[1,1] n, float[1,1,5] b, float[1,1] s, int32[1,1] c,
                                 float[1,1,1,3] k, float[1,1,1,2] m) {
          n = Constant<value = int32[1,1] {1}>()  b = Constant<value = float[1,1,5] {4,2,4,2,0}>()
          s = Constant<value = float[1,1] {1}>()  c = Constant<value = int32[1,1] {0}>()
          k = Constant<value = float[1,1,1,3] {1,2,0.5}>()
          m = Constant<value = float[1,1,1,2] {0,1}>()
        }""")
    content = surgeon.RowContent
    for name, holds in {
        "b": content.rotated,
        "k": content.keypoints,
        "m": content.soft_masks,
    }.items():
        description = surgeon.BoxDescription(surgeon.BoxUnits.pixels, holds=holds)
        surgeon.record_boxes(model.graph.output(name), description)
    image = np.zeros((40, 80, 3), np.uint8)
    fed = surgeon.feed_image(image, model.graph.input("x"))
    inputs = {"x": fed.tensor}
    [found] = surgeon.read_detections(model, fed, inputs, surgeon.run(model, inputs)).found
    assert found.corners == [[20, 10], [60, 10], [60, 30], [20, 30]]
    assert [(point.x, point.y, point.score) for point in found.keypoints] == [(10, 20, 0.5)]
    assert found.mask and found.mask.covers(41, 5) and not found.mask.covers(39, 5)
    assert found.mask.pixels(width=80, height=40).sum(axis=0).tolist() == [0] * 40 + [40] * 40

    mine = surgeon.Detection([0, 0, 1, 1], 1, 0, keypoints=[surgeon.Keypoint(10.5, 30.5)])
    assert surgeon.draw_detections(image, [mine])[30, 10].tolist() == [255] * 3


def test_a_model_of_ones_own_is_described() -> None:
    model = surgeon.from_text("""<ir_version: 8, opset_import: ["" : 17]>
        g (uint8[1,H,W,3] x, float[1,3,1,1] f) => (uint8[1,H,W,3] y) { y = Identity(x) }""")
    x, f = model.graph.inputs
    pixel = np.array([[[1, 2, 3]]], np.uint8)
    assert surgeon.describe_input(x) is None
    surgeon.record_input(x, surgeon.InputDescription(PixelLayout.interleaved, ChannelOrder.bgr))
    assert surgeon.feed_image(pixel, x).tensor.numpy().ravel().tolist() == [3, 2, 1]
    scaled = surgeon.feed_image(pixel, f, mean=1, std=[1, 2, 4])
    assert scaled.tensor.numpy().ravel().tolist() == [0, 0.5, 0.5] and not scaled.warnings
    assert "mean= and std=" in surgeon.feed_image(pixel, f).warnings[0]
    with pytest.raises(Error) as raised:
        surgeon.feed_image(pixel[0], x)
    assert raised.value.code == ErrorCode.shape_mismatch


def test_the_cost_of_a_run() -> None:
    model = surgeon.from_text(
        """<ir_version: 8, opset_import: ["" : 17]>
        g (float[N,L,4] x, float[4,5] w) => (float[N,L,5] y) { y = MatMul(x, w) }"""
    )
    (uncounted,) = surgeon.estimate_cost(model).uncounted
    assert (uncounted.op_type, uncounted.reason) == ("MatMul", "open sizes")
    cost = surgeon.estimate_cost(model, dims={"L": 3})
    assert cost.multiply_adds_by_operator == {"MatMul": 60}
    assert cost.peak_activation_bytes == 4 * (12 + 20 + 15)
    summary = json.loads(surgeon.summary_json(model, shapes={"x": [2, 3, 4]}))
    assert summary["cost"]["multiply_adds"] == 120


def test_reduce_gives_copies_and_passes_exceptions_on(swish: Model) -> None:
    seen: list[Model] = []
    steps: list[int] = []

    def fails(model: Model, inputs: object) -> bool:
        seen.append(model)
        return "Mul" in surgeon.take_census(model).operators

    result = surgeon.reduce(swish, fails, progress=lambda best, _: steps.append(best.nodes))
    assert surgeon.take_census(result.model).operators == {"Mul": 1}
    assert (steps[0], steps[-1], result.runs) == (2, 1, len(seen))
    assert surgeon.take_census(seen[0]).nodes == 2
    x, sigmoid = result.inputs.values()
    np.testing.assert_allclose(sigmoid, 1 / (1 + np.exp(-x)), atol=1e-6)
    with pytest.raises(ZeroDivisionError):
        surgeon.reduce(swish, lambda model, inputs: 1 / 0)
