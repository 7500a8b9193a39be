"""Finds out what a release of ONNX Runtime takes on the CPU.

The release's own table of kernels is the start. What that table does not say is asked of the
release, with models of one node: its newest versions, the operators that it writes out as
functions, and limits on attributes. Wheels before 1.16 do not show their table, so they are asked
about each entry in that of 1.16.
"""

import itertools
import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import onnx
import onnx.parser
from onnx import helper
from real import FOLDER, HERE, Consumer, onnxruntime_python

OLDEST_WITH_TABLES = 16
DOMAINS = ("", "ai.onnx.ml", "com.microsoft", "com.microsoft.nchwc")
NO_KERNEL = re.compile(
    "Could not find an implementation|Failed to find kernel|is not a registered function"
    "|No Op registered|of operator .* is invalid"
)
TOO_FEW_INPUTS = re.compile("has input size .* not in range|is marked single but has an empty")
# Values for required attributes, by name or else by type.
SETTINGS: dict[str, Any] = {
    "INTS": [1, 1],
    "FLOAT": 1.0,
    "FLOATS": [1.0, 1.0],
    "STRING": "FLOAT",
    "STRINGS": ["a"],
    "axes": [0],
    "starts": [0],
    "ends": [1],
    "pads": [0, 0],
    "paddings": [0, 0],
    "direction": "LEFT",
    "equation": "i->i",
    "body": onnx.parser.parse_graph("body (float[] a, float[] b) => (float[] c) { c = Neg(a) }"),
}
# Functions that are written out only for inputs of a known shape, with the attributes they need.
SHAPED: dict[str, dict[str, Any]] = {
    "CausalConvWithState": {},
    "LinearAttention": {"update_rule": "linear"},
}
SIMPLEST = "(float[1] x) => (float[1] y) { y = Abs(x) }"
RECURRENT = (
    "(float[] x, float[] w, float[] r) => (y) {{ y = {}<hidden_size=1, layout=1>(x, w, r) }}"
)
# For an operator, a condition on its attributes, and a graph of opset 14 that breaks it.
LIMITS = {op: ("layout: 0", RECURRENT.format(op)) for op in ("GRU", "LSTM", "RNN")}

Types = tuple[str, ...]  # one for each of an operator's type variables


def type_name(text: str) -> str:
    """A target file's word for one of ONNX's, such as "tensor(float)"."""
    kind, _, element = text.rstrip(")").partition("(")
    if kind == "tensor":
        return {"float": "float32", "double": "float64"}.get(element, element)
    return {"seq": "sequence"}.get(kind, kind)


def type_names(texts: list[str]) -> set[str]:
    return {type_name(text) for text in texts} - {"sparse_tensor"}


def type_proto(name: str, shape: list[int] | None = None) -> onnx.TypeProto:
    if name == "sequence":
        return helper.make_sequence_type_proto(type_proto("float32"))
    if name == "optional":
        return helper.make_optional_type_proto(type_proto("float32"))
    if name == "map":
        return helper.make_map_type_proto(onnx.TensorProto.INT64, type_proto("float32"))
    element = {"float32": "float", "float64": "double"}.get(name, name)
    return helper.make_tensor_type_proto(onnx.TensorProto.DataType.Value(element.upper()), shape)


@dataclass
class Revision:
    """One definition of an operator, and the opsets in which it holds."""

    domain: str
    name: str
    opsets: range
    contrib: bool
    inputs: list[tuple[str, str, bool]]  # name, type variable or type, required
    outputs: list[str]
    min_outputs: int
    attributes: dict[str, str]  # the types of the required ones
    variables: dict[str, set[str]]

    @property
    def is_standard(self) -> bool:
        return not self.domain and not self.contrib

    def required_types(self, types: Types, at_least: int = 0) -> Types:
        """For each input up to the last required one, its type, or "" to omit it."""
        bound = dict(zip(self.variables, types, strict=True))
        found = [
            bound.get(variable, type_name(variable)) if required or index < at_least else ""
            for index, (_, variable, required) in enumerate(self.inputs)
        ]
        while found and not found[-1]:
            found.pop()
        return tuple(found)

    def probe(self, opset: int, input_types: Types) -> onnx.ModelProto:
        inputs = [f"x{i}" if name else "" for i, name in enumerate(input_types)]
        outputs = [f"y{i}" for i in range(max(self.min_outputs, 1))]
        settings = {n: SETTINGS.get(n, SETTINGS.get(t, 1)) for n, t in self.attributes.items()}
        settings |= SHAPED.get(self.name, {})
        shape = [1, 1, 2] if self.name in SHAPED else None
        types = {x: type_proto(name, shape) for x, name in zip(inputs, input_types) if name}
        graph = helper.make_graph(
            [helper.make_node(self.name, inputs, outputs, domain=self.domain, **settings)],
            "probe",
            [helper.make_value_info(*pair) for pair in types.items()],
            [helper.make_empty_tensor_value_info(name) for name in outputs],
        )
        imports = [helper.make_opsetid(*pair) for pair in {"": 13, self.domain: opset}.items()]
        return helper.make_model(graph, ir_version=7, opset_imports=imports)


class Release:
    def __init__(self, minor: int) -> None:
        self.consumer = Consumer(f"onnxruntime-1.{minor}")
        self.has_tables = minor >= OLDEST_WITH_TABLES
        self.ir_version = self._newest(7, lambda n: self._takes(n, '"" : 13'))
        self.opsets = {
            "": self._newest(13, lambda n: self._takes(7, f'"" : {n}')),
            "ai.onnx.ml": self._newest(1, lambda n: self._takes(7, f'"" : 13, "ai.onnx.ml" : {n}')),
        }
        python = onnxruntime_python(f"1.{max(minor, OLDEST_WITH_TABLES)}")
        tables = json.loads(subprocess.check_output([python, HERE / "onnxruntime_tables.py"]))
        self.revisions = self._revisions(tables["schemas"])
        self.kernels = defaultdict(list)
        for kernel in tables["kernels"]:
            self.kernels[kernel["domain"], kernel["name"]].append(kernel)
        self.limits = {
            op: condition
            for op, (condition, graph) in LIMITS.items()
            if not self._takes(7, '"" : 14', graph)
        }

    def refusal(self, model: onnx.ModelProto) -> str:
        path = FOLDER / "probe.onnx"
        path.write_bytes(model.SerializeToString())
        return self.consumer.refusal(path)

    def taken(self, revision: Revision) -> dict[int, set[Types]]:
        """The types that it takes the operator with, in each opset."""
        by_kernel = self._with_kernel(revision)
        if not self.has_tables:
            by_kernel = {types for types in by_kernel if not self._lacks_kernel(revision, types)}
        by_kernel = self._with_half_precision(revision, by_kernel)
        opsets = revision.opsets
        if not revision.is_standard or (by_kernel and not is_function(revision.name)):
            return dict.fromkeys(opsets, by_kernel)
        # A function's nodes take the model's opset, where they may or may not have kernels.
        first, last = (self._written_out(revision, opsets[i], by_kernel) for i in (0, -1))
        if first == last:
            return dict.fromkeys(opsets, by_kernel | first)
        return {n: by_kernel | self._written_out(revision, n, by_kernel) for n in opsets}

    def _takes(self, ir_version: int, imports: str, graph: str = SIMPLEST) -> bool:
        header = f"<ir_version: {ir_version}, opset_import: [{imports}]>"
        return not self.refusal(onnx.parser.parse_model(f"{header} g {graph}"))

    @staticmethod
    def _newest(known: int, takes: Callable[[int], bool]) -> int:
        return next(n for n in range(known, known + 100) if not takes(n + 1))

    def _revisions(self, schemas: list[dict[str, Any]]) -> list[Revision]:
        starts = defaultdict(list)
        for schema in schemas:
            starts[schema["domain"], schema["name"]].append(schema["since"])
        found = []
        for schema in sorted(schemas, key=lambda s: (s["domain"], s["name"], s["since"])):
            domain, name, since = schema["domain"], schema["name"], schema["since"]
            ends = [n for n in starts[domain, name] if n > since]
            opsets = range(since, min([*ends, self.opsets.get(domain, 1) + 1]))
            # Memcpy nodes are the runtime's own, and no file holds them.
            if schema["deprecated"] or domain not in DOMAINS or not opsets or "Memcpy" in name:
                continue
            variables = {key: type_names(texts) for key, texts in schema["variables"].items()}
            keys = ("contrib", "inputs", "outputs", "min_outputs", "attributes")
            fields = {key: schema[key] for key in keys}
            found.append(Revision(domain, name, opsets, variables=variables, **fields))
        return found

    def _with_kernel(self, revision: Revision) -> set[Types]:
        if revision.name == "Constant":  # It becomes a weight as the model is read.
            return set(itertools.product(*revision.variables.values()))
        since = revision.opsets[0]
        variable_of_input = {name: variable for name, variable, _ in revision.inputs}
        found: set[Types] = set()
        for kernel in self.kernels[revision.domain, revision.name]:
            first, last = kernel["versions"]
            # A kernel with no last version serves only the definition that it began with.
            if first != since and not first < since <= last < 2**31 - 1:
                continue
            allowed = dict(revision.variables)
            for key, texts in kernel["types"].items():
                variable = key if key in allowed else variable_of_input.get(key, "")
                if variable in allowed:
                    allowed[variable] = allowed[variable] & type_names(texts)
            found.update(itertools.product(*allowed.values()))
        return found

    def _lacks_kernel(self, revision: Revision, types: Types) -> bool:
        """Any other complaint is the probe's fault, and leaves the later release's entry."""
        # An input that is optional now may have been required then.
        for count in range(len(revision.inputs) + 1):
            inputs = revision.required_types(types, count)
            refusal = self.refusal(revision.probe(revision.opsets[0], inputs))
            if not TOO_FEW_INPUTS.search(refusal):
                break
        return bool(NO_KERNEL.search(refusal))

    @staticmethod
    def _with_half_precision(revision: Revision, taken: set[Types]) -> set[Types]:
        """A node with a float16 input and no kernel runs in float32, between Casts."""
        of_inputs = {variable for _, variable, _ in revision.inputs}
        found = set(taken)
        for types in taken:
            choices = [
                {name, "float16"} & allowed if name == "float32" else {name}
                for name, allowed in zip(types, revision.variables.values(), strict=True)
            ]
            for choice in itertools.product(*choices):
                if of_inputs & {v for v, t in zip(revision.variables, choice) if t == "float16"}:
                    found.add(choice)
        return found

    def _written_out(self, revision: Revision, opset: int, by_kernel: set[Types]) -> set[Types]:
        if revision.name == "CastLike":  # It is a Cast; there are too many pairs to ask about.
            cast = next(r for r in self.revisions if r.name == "Cast" and opset in r.opsets)
            return self.taken(cast)[opset]
        by_inputs = defaultdict(set)
        for types in itertools.product(*revision.variables.values()):
            by_inputs[revision.required_types(types)].add(types)
        return {
            types
            for inputs, group in by_inputs.items()
            if not group & by_kernel and not self.refusal(revision.probe(opset, inputs))
            for types in group
        }


def is_function(name: str) -> bool:
    if not onnx.defs.has(name):
        return True  # It is newer than this onnx, so it may be one.
    schema: Any = onnx.defs.get_schema(name)
    return bool(schema.has_function or schema.has_context_dependent_function)
