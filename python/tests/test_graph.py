import gc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx_surgeon as surgeon
import pytest
from onnx_surgeon import Builder, DataType, Error, ErrorCode, Model, Tensor, Type

HANDLES: dict[str, tuple[Callable[[Model], Any], Callable[[Any], Model]]] = {
    "graph": (lambda model: model.graph, lambda graph: graph.model),
    "value": (lambda model: model.graph.value("logits"), lambda value: value.graph.model),
    "listed node": (lambda model: model.graph.nodes[0], lambda node: node.graph.model),
    "reader": (lambda model: model.graph.inputs[0].uses[0][0], lambda node: node.graph.model),
    "builder": (lambda model: Builder.at_end(model.graph), lambda build: build.graph.model),
}


@pytest.mark.parametrize("kind", HANDLES)
def test_a_handle_keeps_its_model_alive(testdata: Path, kind: str) -> None:
    take, model_of = HANDLES[kind]
    handle = take(surgeon.load(testdata / "classifier.onnxtxt"))
    gc.collect()
    others = [surgeon.load(testdata / "detector.onnxtxt") for _ in range(8)]
    assert model_of(handle).graph.name == "classifier" != others[0].graph.name


def test_the_last_handle_frees_the_model(tmp_path: Path, classifier: Model) -> None:
    Builder.at_end(classifier.graph).constant(np.zeros(1 << 20), "large")
    surgeon.save(classifier, tmp_path / "held.onnx")
    value = surgeon.load(tmp_path / "held.onnx", mapped=True).graph.nodes[0].output()
    assert "held.onnx" in Path("/proc/self/maps").read_text()
    del value
    assert "held.onnx" not in Path("/proc/self/maps").read_text()


def test_metadata_refuses_a_change_that_would_be_lost(classifier: Model) -> None:
    classifier.metadata = surgeon.Metadata("", {"a": "1"})
    properties = classifier.metadata.properties
    with pytest.raises(TypeError, match="Metadata"):
        properties["b"] = "2"
    with pytest.raises(TypeError, match="Metadata"):
        properties.update(b="2")
    classifier.metadata = surgeon.Metadata("", {**properties, "b": "2"})
    assert classifier.metadata.properties == {"a": "1", "b": "2"}


def test_an_erased_handle_raises(classifier: Model) -> None:
    dropout = classifier.graph.node("dropout")
    surgeon.passes.simplify(classifier)
    assert dropout.is_erased and repr(dropout) == "<erased node>"
    with pytest.raises(Error) as raised:
        dropout.output()
    assert raised.value.code == ErrorCode.invalid_edit


def test_another_models_value_is_refused(classifier: Model, swish: Model) -> None:
    foreign = classifier.graph.input("image")
    with pytest.raises(Error, match="another model"):
        Builder.at_end(swish.graph).op("Relu", [foreign])
    with pytest.raises(Error, match="another model"):
        surgeon.Inference(swish).type(foreign)


def test_a_failed_look_up_offers_the_nearest_name(classifier: Model) -> None:
    with pytest.raises(Error) as raised:
        classifier.graph.value("logit")
    assert raised.value.code == ErrorCode.not_found
    assert "'logits'" in raised.value.hint and "'logit'" in raised.value.message
    assert classifier.graph.find_value("logit") is None


def test_a_model_can_be_built_from_nothing() -> None:
    model = Model(17)
    x = model.graph.add_input("x", Type(DataType.float32, ["n", 2, None]))
    build = Builder.at_end(model.graph)
    clipped = build.op("Clip", [x, None, build.scalar(1, x.dtype)])
    total = build.op("ReduceSum", [clipped], axes=[2], keepdims=False)
    model.graph.add_output(build.op("Cast", [total], to=DataType.int32))
    model.graph.outputs[0].rename("y")

    surgeon.check(model)
    assert x.shape == ["n", 2, None]
    assert clipped.producer is not None and clipped.producer.inputs[:2] == [x, None]
    assert surgeon.Inference(model).type(total) == Type(DataType.float32, ["n", 2])
    assert surgeon.run(model, {"x": np.array([[[5, 1], [-3, 2]]], "f")})["y"].tolist() == [[2, -2]]


@pytest.mark.parametrize(
    ("given", "back"),
    [
        (True, 1),
        (np.int32(7), 7),
        (np.float32(0.5), 0.5),
        ("é", "é"),
        (b"\xff", b"\xff"),
        ([], []),
        ((1, 2), [1, 2]),
        ([1, 0.5], [1.0, 0.5]),
        (["a", "b"], ["a", "b"]),
        (np.array([3]), Tensor([3])),
        ([Type(DataType.bool)], [Type(DataType.bool)]),
    ],
    ids=repr,
)
def test_attributes_come_back(swish: Model, given: object, back: object) -> None:
    node = swish.graph.nodes[0]
    node.set_attribute("a", given)
    assert node.attributes == {"a": back} and type(node.attributes["a"]) is type(back)


@pytest.mark.parametrize("given", [[None], [1, "a"], 1 << 70, {}])
def test_other_attributes_are_refused(swish: Model, given: object) -> None:
    with pytest.raises(Error):
        swish.graph.nodes[0].set_attribute("a", given)


def test_a_subgraph_can_be_built_and_read(swish: Model) -> None:
    graph = swish.graph
    build = Builder.at_end(graph)
    branch = build.node("If", [build.constant(False)], name="choice")
    for name, op_type in ("then_branch", "Abs"), ("else_branch", "Neg"):
        body = branch.add_subgraph(name)
        body.add_output(Builder.at_end(body).op(op_type, [graph.input("x")]))
    graph.set_outputs([branch.output()])

    assert branch.attributes["else_branch"].owner == graph.node("choice")
    assert len(swish.graphs) == 3
    (result,) = surgeon.run(swish, {"x": np.ones(4, np.float32)}).values()
    assert result.tolist() == [-1] * 4


def test_another_model_can_be_spliced_in(swish: Model) -> None:
    graph = swish.graph
    twice = Builder.at_end(graph).splice(swish.clone().graph, {"x": graph.output("y")})
    graph.set_outputs(twice)
    assert [node.op_type for node in graph.nodes] == ["Sigmoid", "Mul"] * 2


def test_a_transaction_undoes_a_block_that_raises(swish: Model) -> None:
    before = surgeon.to_bytes(swish)
    with pytest.raises(KeyError), surgeon.Transaction(swish):
        added = Builder.at_end(swish.graph).op("Relu", [swish.graph.input("x")])
        raise KeyError
    assert surgeon.to_bytes(swish) == before and added.is_erased
    with surgeon.Transaction(swish):
        swish.metadata = surgeon.Metadata("kept", {"b": "1", "a": "2"})
    assert list(swish.metadata.properties) == ["b", "a"]
