"""Runs ONNX's own operator tests through saving, inference, folding, simplify and set-opset.

A step may decline a test. It may not give a wrong type, shape or value, or an invalid model.
An edited model is run in ONNX Runtime, or else in ONNX's reference evaluator.

    PYTHONPATH=build/python python tools/fuzz/conformance.py [--step STEP]... [WORD...]
"""

import argparse
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import onnx
import onnx_surgeon as surgeon
import onnxruntime
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx_tests import OperatorTest, as_arrays, operator_tests

OPSETS = (9, 13, 18, 21, 24, 27, 29)
RANDOM = ("bernoulli", "random", "multinomial", "training_dropout")
TOLERANCES = {"float16": 4e-3, "bfloat16": 2e-2}

Runner = Callable[[onnx.ModelProto, dict[str, Any]], Any]


class Wrong(Exception):
    """The step's result contradicts the test."""


def difference(got: Any, want: Any, is_relative: bool = False) -> str:
    """Empty if the two agree: exactly, or for floats within the rounding of their type."""
    if isinstance(want, list):
        if not isinstance(got, list) or len(got) != len(want):
            return "another number of tensors"
        return next(filter(None, (difference(a, b, is_relative) for a, b in zip(got, want))), "")
    if want is None or got is None:
        return "" if want is got else "an optional differs"
    got = np.asarray(got)
    if want.dtype.kind in "OSU":
        got, want = got.astype(str), want.astype(str)
    elif got.dtype != want.dtype:
        return f"{got.dtype} for {want.dtype}"
    if got.shape != want.shape:
        return f"shape {got.shape} for {want.shape}"
    if "float" in want.dtype.name:
        tolerance = TOLERANCES.get(want.dtype.name, 1e-3)
        got, want = got.astype(np.float64), want.astype(np.float64)
        floor = 0 if is_relative else tolerance / 100
        close = np.isclose(got, want, rtol=tolerance, atol=floor, equal_nan=True)
    else:
        close = got == want
    return "" if np.all(close) else f"{got[~close].flat[0]} for {want[~close].flat[0]}"


def in_runtime(model: onnx.ModelProto, feeds: dict[str, Any]) -> Any:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def in_reference(model: onnx.ModelProto, feeds: dict[str, Any]) -> Any:
    return ReferenceEvaluator(model).run(None, feeds)


def results_of(model: onnx.ModelProto, test: OperatorTest) -> Iterator[tuple[Runner, list[Any]]]:
    """From each runner that has the model's opset, operators and types."""
    feeds = {value.name: data for value, data in zip(test.model.graph.input, test.inputs)}
    for runner in in_runtime, in_reference:
        try:
            results = as_arrays(list(runner(model, feeds)))
        except Exception:  # noqa: BLE001, S112
            continue
        yield runner, results


def verdict(candidates: Iterable[tuple[Runner, list[Any]]], test: OperatorTest) -> str:
    """Each runner has faults of its own, so one right set of results is enough."""
    misses = {}
    for runner, results in candidates:
        if not difference(results, test.outputs, test.is_relative):
            return "right"
        misses[runner] = results
    if not misses:
        return "valid, but not run"
    # A runner may miss the same way with no edit, as on a body less exact than its operator.
    originals = dict(results_of(test.model, test))
    for runner, results in misses.items():
        if runner in originals and not difference(results, originals[runner], test.is_relative):
            return "as the unedited model"
    faults = (difference(results, test.outputs, test.is_relative) for results in misses.values())
    raise Wrong("; ".join(faults))


def judge(edited: surgeon.Model, test: OperatorTest) -> str:
    try:
        surgeon.check(edited)
    except surgeon.Error as error:
        raise Wrong(f"an invalid model: {error}") from error
    return verdict(results_of(surgeon.to_proto(edited), test), test)


def saving(test: OperatorTest) -> str:
    model = surgeon.from_proto(test.with_constant_inputs())
    saved = {tensor.name: tensor for tensor in surgeon.to_proto(model).graph.initializer}
    for tensor in test.with_constant_inputs().graph.initializer:
        got, want = numpy_helper.to_array(saved[tensor.name]), numpy_helper.to_array(tensor)
        if fault := difference(got, want):
            raise Wrong(fault)
    surgeon.from_text(surgeon.to_text(model))
    surgeon.check(surgeon.from_proto(test.model))
    return "right"


def inference(test: OperatorTest) -> str:
    model = surgeon.from_proto(test.model)
    for value in model.graph.outputs:
        if not value.is_input:
            value.type = surgeon.Type()
    facts = surgeon.Inference(model)
    outcome = "right"
    for value, want in zip(model.graph.outputs, test.outputs, strict=True):
        if not isinstance(want, np.ndarray):
            continue
        found = facts.type(value)
        if found.dtype not in (0, helper.np_dtype_to_tensor_dtype(want.dtype)):
            raise Wrong(f"{found} for {want.dtype}")
        shape = [None] * want.ndim if found.shape is None else found.shape
        sizes = [size if isinstance(size, int) else None for size in shape]
        if len(sizes) != want.ndim or any(a not in (None, b) for a, b in zip(sizes, want.shape)):
            raise Wrong(f"{found} for {want.shape}")
        if found.shape is None or None in sizes:
            outcome = "right, but open"
    return outcome


def folding(test: OperatorTest) -> str:
    model = surgeon.from_proto(test.with_constant_inputs())
    surgeon.passes.fold_constants(model)
    results = []
    for value in model.graph.outputs:
        while value.producer and value.producer.op_type == "Identity":
            value = value.producer.input()
        if (tensor := value.constant) is None:
            return "declined"
        holder = surgeon.Model(OPSETS[-1])
        holder.graph.add_output(surgeon.Builder.at_end(holder.graph).constant(tensor))
        results.append(numpy_helper.to_array(surgeon.to_proto(holder).graph.initializer[0]))
    return verdict([(in_reference, results)], test)


def simplifying(test: OperatorTest) -> str:
    model = surgeon.from_proto(test.model)
    return judge(model, test) if surgeon.passes.simplify(model).changes else "unchanged"


def converting(opset: int, test: OperatorTest) -> str:
    model = surgeon.from_proto(test.model)
    return judge(model, test) if surgeon.passes.set_opset(model, opset).changes else "unchanged"


STEPS: dict[str, Callable[[OperatorTest], str]] = {
    "saving": saving,
    "inference": inference,
    "folding": folding,
    "simplify": simplifying,
    **{f"set-opset={opset}": partial(converting, opset) for opset in OPSETS},
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*", help="only tests whose name holds one of these")
    parser.add_argument("--step", action="append", choices=STEPS, help="only these steps")
    parser.add_argument("--verbose", action="store_true", help="say why a test is declined")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    onnxruntime.set_default_logger_severity(4)
    tests = [
        test
        for test in operator_tests()
        if any(word in test.name for word in arguments.words or [""])
        and not any(word in test.name for word in RANDOM)
    ]
    wrong = 0
    for step in arguments.step or STEPS:
        outcomes: Counter[str] = Counter()
        for test in tests:
            try:
                outcomes[STEPS[step](test)] += 1
            except surgeon.Error as error:
                outcomes["declined"] += 1
                if arguments.verbose:
                    print(f"declined {step}, {test.name}: {str(error).splitlines()[0]}")
            except Wrong as error:
                outcomes["wrong"] += 1
                print(f"WRONG {step}, {test.name}: {error}", flush=True)
        wrong += outcomes["wrong"]
        counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
        print(f"{step}: {counts}", flush=True)
    return 1 if wrong or not tests else 0


if __name__ == "__main__":
    sys.exit(main())
