import ast
import gc
import os
import re
import runpy
from pathlib import Path
from typing import Any

import numpy as np
import onnx_surgeon as surgeon
import pytest
from onnx_surgeon import Builder, Error, ErrorCode, Match, Model, Value, passes


def op_types(model: Model) -> list[str]:
    return [node.op_type for node in model.graph.nodes]


def test_the_stubs_are_fresh(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    import make_stubs

    def meaning(stub: str) -> str:
        return re.sub(r"(\s|\\n)+", "", ast.unparse(ast.parse(stub)))

    for name, module in make_stubs.MODULES.items():
        kept = (make_stubs.PACKAGE / name).read_text()
        assert meaning(kept) == meaning(make_stubs.stub_of(module)), make_stubs.__doc__


def test_the_manuals_examples_run(
    testdata: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    page = (testdata.parent / "docs/python.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert examples
    (tmp_path / "testdata").symlink_to(testdata)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples.py").write_text("\n".join(examples))
    runpy.run_path("examples.py")


def test_keywords_reach_the_node(detector: Model) -> None:
    report = passes.add_nms(detector, topk=7, iou_thres=0.5, class_agnostic=True, batch_size=None)
    (node,) = [node for node in detector.graph.nodes if node.op_type == "EfficientNMS_TRT"]
    wanted = {"max_output_boxes": 7, "iou_threshold": 0.5, "class_agnostic": 1}
    assert report.changes > 0 and wanted.items() <= node.attributes.items()


def test_lists_mappings_and_reserved_words(classifier: Model, detector: Model) -> None:
    passes.rename(classifier, from_=["image", "probabilities"], to=["x", "y"])
    passes.set_shapes(classifier, shape={"x": [2, 3, "height", None]})
    passes.set_opset(classifier, 17)
    assert classifier.graph.input("x").shape == [2, 3, "height", None]
    assert classifier.graph.outputs[0].name == "y" and classifier.opsets == {"": 17}

    scale = np.array([[0.5, 2]], np.float32)
    passes.freeze_input(detector, value={"scale_factor": scale})
    assert detector.graph.value("scale_factor").constant == surgeon.Tensor(scale)


@pytest.mark.parametrize(
    ("options", "named"),
    [({"top_k": 1}, "topk"), ({"topk": 0.5}, "0.5"), ({"topk": [1, 2]}, "twice")],
)
def test_a_wrong_option_changes_nothing(detector: Model, options: Any, named: str) -> None:
    before = surgeon.to_bytes(detector)
    with pytest.raises(Error, match=named) as raised:
        passes.add_nms(detector, **options)
    assert raised.value.code == ErrorCode.invalid_argument
    assert surgeon.to_bytes(detector) == before


def test_a_recipe_gives_a_report_for_each_pass(classifier: Model, tmp_path: Path) -> None:
    (tmp_path / "recipe.yaml").write_text("passes:\n  - simplify\n  - cleanup\n")
    first, second = surgeon.run_recipe(classifier, tmp_path / "recipe.yaml", verify=True)
    assert first.changes > 0 == second.changes


def test_verify_finds_where_models_part(classifier: Model) -> None:
    changed = classifier.clone()
    assert surgeon.verify(classifier, changed, shapes={"image": [2, 3, 32, 32]})
    changed.graph.value("dense_bias").set_initializer(np.array([3, 0, 0], np.float32))
    found = surgeon.verify(classifier, changed, inputs={"image": np.ones((1, 3, 32, 32), "f")})
    assert not found and found.first_difference and found.first_difference.name == "logits"


def test_a_replacement_may_decline_or_raise(swish: Model) -> None:
    def fail(match: Match, build: Builder) -> Value:
        build.op("Relu", [match["x"]])
        raise KeyError

    assert surgeon.replace_pattern(swish, "Sigmoid(x)", lambda match, build: None).changes == 0
    with pytest.raises(KeyError):
        surgeon.replace_pattern(swish, "Sigmoid(x)", fail)
    assert op_types(swish) == ["Sigmoid", "Mul"]


def test_a_match_may_be_kept(swish: Model) -> None:
    kept = []

    def keep(match: Match, build: Builder) -> Value:
        kept.append(match)
        return build.op("HardSwish", [match["x"]])

    surgeon.replace_pattern(swish.clone(), "Mul(x, gate = Sigmoid(x))", keep)
    gc.collect()
    assert op_types(kept[0]["x"].graph.model) == ["HardSwish"]
    with pytest.raises(Error, match="erased"):
        kept[0]["gate"]


@pytest.mark.skipif("SWISH_PLUGIN" not in os.environ, reason="CTest names the example plugin")
def test_a_plugins_pass_gets_a_function(swish: Model) -> None:
    surgeon.load_plugin(os.environ["SWISH_PLUGIN"])
    fuse_swish = vars(passes).pop("fuse_swish")
    assert "(default: com.example)" in fuse_swish.__doc__
    fuse_swish(swish, domain="org.mine")
    assert op_types(swish) == ["FastSwish"] and "org.mine" in swish.opsets


def test_merge_takes_a_model(swish: Model) -> None:
    source, target = swish.graph.outputs[0].name, swish.graph.inputs[0].name
    with pytest.raises(Error, match="merge: .*conect"):
        passes.merge(swish, swish, conect={source: target})
    report = passes.merge(swish, swish, connect={source: target})
    assert op_types(swish) == ["Sigmoid", "Mul"] * 2 and len(swish.graph.inputs) == 1
    assert report.counts == {"nodes": 2}


def test_freeze_input_takes_arrays() -> None:
    model = surgeon.from_text("""<ir_version: 8, opset_import: ["" : 17]>
        g (int32[A,B] x, float[1,2] f) => (int32[A,B] y) { y = Neg(x) }""")
    grid = np.arange(6).reshape(2, 3)
    for wrong in ({"x": grid + 0.5}, {"f": np.ones((2, 1), np.float32)}):
        with pytest.raises(Error) as raised:
            passes.freeze_input(model, value=wrong)
        assert raised.value.code == ErrorCode.shape_mismatch
    passes.freeze_input(model, value={"x": grid, "f": [1, 2]})
    assert not model.graph.inputs
    assert surgeon.run(model, {})["y"].tolist() == (-grid).tolist()


def test_a_match_knows_its_names_and_its_result(swish: Model) -> None:
    seen = []

    def look(match: Match, build: Builder) -> None:
        seen.append(("gate" in match, "other" in match, match.result == swish.graph.outputs[0]))

    surgeon.replace_pattern(swish, "Mul(x, gate = Sigmoid(x))", look)
    assert seen == [(True, False, True)]


def test_a_builder_refuses_what_the_opset_lacks() -> None:
    model = Model(opset=17)
    x = model.graph.add_input("x", surgeon.Type(surgeon.DataType.float32, [2]))
    build = Builder.at_end(model.graph)
    with pytest.raises(Error, match="Gelu"):
        build.op("Gelu", [x])
    with pytest.raises(Error, match="axes"):
        build.node("Softmax", [x], {"axes": 0})
    assert op_types(model) == []
    build.node("Gelu", [x], unchecked=True)
    assert op_types(model) == ["Gelu"]


def test_options_are_spelt_and_explained_for_python(detector: Model) -> None:
    with pytest.raises(Error, match="iou_thres=") as raised:
        passes.add_nms(detector, iou_thres=2)
    assert "--" not in str(raised.value)
    with pytest.raises(Error, match="from_= and to="):
        passes.rename(detector, to="x")
    assert "yolov5" in passes.add_nms.__doc__ and "at most 1" in passes.add_nms.__doc__
    rule = surgeon.simplify_rules()[-1]
    assert rule in passes.simplify.__doc__
    assert rule not in passes.simplify(detector, skip=rule).counts


def test_fp16_measures_on_arrays() -> None:
    text = """<ir_version: 8, opset_import: ["" : 17]>
        g (float[1,2] x) => (float[1,2] y) <float k = {100}> {
        n = Neg(x)  a = Mul(n, k)  y = LpNormalization(a) }"""
    samples = [{"x": np.full((1, 2), size, np.float32)} for size in (1, 900)]
    assert passes.fp16(surgeon.from_text(text)).counts["kept nodes"] == 0
    counts = passes.fp16(surgeon.from_text(text), sample=samples).counts
    assert (counts["samples"], counts["kept nodes"]) == (2, 2)
    with pytest.raises(Error, match="no_measure"):
        passes.bf16(surgeon.from_text(text), sample=samples[0], no_measure=True)


def test_split_in_memory_and_to_a_file(classifier: Model, tmp_path: Path) -> None:
    first, second = surgeon.split(classifier, ["embed*"])
    assert [value.name for value in second.graph.inputs] == ["embedding"]
    passes.merge(first, second)
    assert surgeon.summarize_diff(classifier, first).operators == {}

    before = op_types(classifier)
    with pytest.raises(Error):
        passes.split(classifier, tmp_path / "absent/head.onnx", at="embedding")
    assert op_types(classifier) == before
    passes.split(classifier, tmp_path / "head.onnx", at="embedding")
    assert op_types(classifier) + op_types(surgeon.load(tmp_path / "head.onnx")) == before


def test_everyday_edits(classifier: Model) -> None:
    original = classifier.clone()
    passes.set_shapes(classifier, batch="N")
    passes.set_shapes(classifier, dim={"N": 2})
    passes.transpose_io(classifier, "nhwc")
    passes.cast_io(classifier, type={"image": "float16"})
    passes.set_metadata(classifier, set={"licence": "MIT"}, doc_string="A classifier")
    assert passes.strip(classifier).counts["doc strings"] == 1
    shape = classifier.graph.input("image").shape
    assert shape and (shape[0], shape[3]) == (2, 3)
    summary = surgeon.summarize_diff(original, classifier)
    assert summary.inputs.changed == 1 and summary.operators["Transpose"] == (0, 1)
