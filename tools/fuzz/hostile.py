"""Models of one node, each with one thing wrong."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import onnx
from onnx import AttributeProto, helper, numpy_helper
from onnx_tests import OperatorTest, operator_tests

NUMBERS = (0, -1, -2, 7, 2**31, 2**62, -(2**63))
SCHEMAS = onnx.defs.get_all_schemas_with_history()


@dataclass
class Sample:
    node: onnx.NodeProto
    # An input that has neither a type nor a value comes from a custom operator.
    types: dict[str, onnx.TypeProto]
    values: dict[str, Any] = field(default_factory=dict)


def tested_sample(test: OperatorTest) -> Sample | None:
    graph = test.model.graph
    if len(graph.node) != 1:
        return None
    sample = Sample(graph.node[0], {value.name: value.type for value in graph.input})
    for value, data in zip(graph.input, test.inputs, strict=True):
        if value.type.HasField("tensor_type"):
            sample.values[value.name] = data
    return sample if all(value.size <= 4096 for value in sample.values.values()) else None


def made_up_sample(schema: Any) -> Sample:
    names = [f"x{index}" for index in range(len(schema.inputs))]
    outputs = [f"y{index}" for index in range(len(schema.outputs))]
    node = helper.make_node(schema.name, names, outputs, domain=schema.domain)
    for name, attribute in schema.attributes.items():
        kinds: dict[int, Any] = {AttributeProto.INT: 1, AttributeProto.INTS: [1, 1]}
        if attribute.required and int(attribute.type) in kinds:
            node.attribute.append(helper.make_attribute(name, kinds[int(attribute.type)]))
    image = helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, [1, 2, 3, 3])
    return Sample(node, dict.fromkeys(names, image))


def samples() -> Iterator[Sample]:
    """The plainest and the fullest of ONNX's tests of each operator, or else a made-up node."""
    tested = defaultdict(list)
    for test in operator_tests():
        if "expanded" not in test.name and (sample := tested_sample(test)):
            tested[sample.node.op_type].append(sample)
    for name, schema in sorted({schema.name: schema for schema in SCHEMAS}.items()):
        found = sorted(tested[name], key=lambda s: len(s.node.attribute) + 2 * len(s.node.input))
        yield from found[:1] + found[1:][-1:] or [made_up_sample(schema)]


def with_attribute(sample: Sample, name: str, kind: int, value: Any) -> Sample:
    node = helper.make_node(sample.node.op_type, sample.node.input, sample.node.output)
    node.attribute.extend(other for other in sample.node.attribute if other.name != name)
    if value is not None:
        node.attribute.append(helper.make_attribute(name, value, attr_type=kind))
    return replace(sample, node=node)


def wrong_attributes(sample: Sample, schema: Any) -> Iterator[tuple[str, Sample]]:
    lengths = {attribute.name: len(attribute.ints) for attribute in sample.node.attribute}
    for name, attribute in schema.attributes.items():
        length = lengths.get(name) or 2
        choices: dict[int, list[Any]] = {
            AttributeProto.INT: list(NUMBERS),
            AttributeProto.INTS: [[], [1], [1] * (length + 3), *([n] * length for n in NUMBERS)],
            AttributeProto.FLOAT: [0.0],
            AttributeProto.FLOATS: [[], [0.0]],
            AttributeProto.STRING: ["", "x"],
        }
        for value in [None, *choices.get(int(attribute.type), [])]:
            yield f"{name} = {value}", with_attribute(sample, name, int(attribute.type), value)


def wrong_inputs(sample: Sample) -> Iterator[tuple[str, Sample]]:
    for name, declared in sample.types.items():
        types = {other: kept for other, kept in sample.types.items() if other != name}
        values = {other: kept for other, kept in sample.values.items() if other != name}
        yield f"{name} has no type", Sample(sample.node, types, values)
        if not declared.HasField("tensor_type"):
            continue
        rank = len(declared.tensor_type.shape.dim)
        shapes: list[Any] = [None, [None] * rank, [0] * rank, [2**40] * rank]
        for shape in shapes + [[2] * axes for axes in (0, 1, 2, 3, 6)]:
            wrong = helper.make_tensor_type_proto(declared.tensor_type.elem_type, shape)
            yield f"{name} has shape {shape}", Sample(sample.node, {**types, name: wrong}, values)
        if (old := sample.values.get(name)) is None or old.dtype.kind not in "if":
            continue
        arrays = [np.ones(shape) for shape in ((), (0,), (9,), (2, 2))]
        for array in arrays + [np.full(old.shape, number) for number in NUMBERS]:
            with np.errstate(over="ignore"):
                changed = {**values, name: array.astype(old.dtype)}
            what = f"{name} is {array.ravel()[:1]} in shape {array.shape}"
            yield what, replace(sample, values=changed)


def model_of(sample: Sample, schema: Any, folds: bool) -> bytes:
    """Unless it folds, the first input is not a constant."""
    inputs = sample.node.input[: schema.max_input]
    outputs = sample.node.output[: schema.max_output]
    node = helper.make_node(schema.name, inputs, outputs, domain=schema.domain)
    node.attribute.extend(a for a in sample.node.attribute if a.name in schema.attributes)
    graph = helper.make_graph([], "g", [], [])
    for name in filter(None, dict.fromkeys(inputs)):
        if name in sample.values and (folds or name != inputs[0]):
            graph.initializer.append(numpy_helper.from_array(sample.values[name], name))
        elif name in sample.types:
            graph.input.append(helper.make_value_info(name, sample.types[name]))
        else:
            graph.node.append(helper.make_node("Unknown", [], [name], domain="custom"))
    # A custom reader keeps the results alive, and needs no types for them.
    graph.node.extend([node, helper.make_node("Unknown", outputs, ["end"], domain="custom")])
    graph.output.append(helper.make_tensor_value_info("end", onnx.TensorProto.FLOAT, []))
    versions = {"": 21, "custom": 1, schema.domain: schema.since_version}
    opsets = [helper.make_opsetid(*entry) for entry in versions.items()]
    return bytes(helper.make_model(graph, opset_imports=opsets).SerializeToString())


def hostile_models(sample: Sample) -> Iterator[tuple[str, bytes]]:
    for schema in (each for each in SCHEMAS if each.name == sample.node.op_type):
        for what, wrong in (*wrong_attributes(sample, schema), *wrong_inputs(sample)):
            for model in {model_of(wrong, schema, folds) for folds in (False, True)}:
                yield f"{schema.name}-{schema.since_version} where {what}", model
