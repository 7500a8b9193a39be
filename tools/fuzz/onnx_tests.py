"""ONNX's own operator tests, which its Python package generates on demand."""

import functools
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases


@dataclass
class OperatorTest:
    name: str
    model: onnx.ModelProto
    # Arrays; a sequence is a list, and an empty optional is None.
    inputs: list[Any]
    outputs: list[Any]
    # Whether results near 0 must be right in proportion to their size.
    is_relative: bool

    def with_constant_inputs(self) -> onnx.ModelProto:
        """The model with a weight in place of each input that is a tensor."""
        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        model.ir_version = max(model.ir_version, 4)
        del model.graph.input[:]
        for value, data in zip(self.model.graph.input, self.inputs, strict=True):
            if value.type.HasField("tensor_type"):
                model.graph.initializer.append(numpy_helper.from_array(data, value.name))
            else:
                model.graph.input.append(value)
        return model


def as_arrays(data: Any) -> Any:
    if isinstance(data, onnx.TensorProto):
        return numpy_helper.to_array(data)
    if isinstance(data, list):
        return [as_arrays(each) for each in data]
    return None if data is None else np.asarray(data)


@functools.cache
def operator_tests() -> list[OperatorTest]:
    """Takes about half a minute. A test named `_expanded` holds its operator's function body."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases: list[Any] = collect_testcases()
    return [
        OperatorTest(
            case.name,
            case.model,
            inputs=as_arrays(list(case.data_sets[0][0])),
            outputs=as_arrays(list(case.data_sets[0][1])),
            is_relative=case.atol == 0,
        )
        for case in sorted(cases, key=lambda case: case.name)
    ]
