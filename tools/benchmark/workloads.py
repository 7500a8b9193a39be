"""Makes the benchmark's models. Usage: workloads.py NAME OUT.onnx

Weights are appended to the file one at a time, so that gigabytes need little memory.
"""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def length_prefixed(field: int, size: int) -> bytes:
    """The tag and length that start a protobuf field of `size` bytes."""
    prefix = [field << 3 | 2]
    while size > 127:
        prefix.append(size & 127 | 128)
        size >>= 7
    return bytes([*prefix, size])


class Net:
    def __init__(self, path: Path, external: bool = False) -> None:
        self.path = path
        self.data = path.with_name(path.name + ".data") if external else None
        self.graph = onnx.GraphProto(name="benchmark")
        self.shapes: list[Sequence[int]] = []
        self.random = np.random.default_rng(1)

    def __call__(self, op: str, *inputs: str, **attributes: Any) -> str:
        name = f"/model/block.{len(self.graph.node) // 150}/{op}_{len(self.graph.node)}"
        self.graph.node.append(helper.make_node(op, inputs, [name + "_out"], name, **attributes))
        return name + "_out"

    def literal(self, value: float | list[int]) -> str:
        dtype = np.float32 if isinstance(value, float) else np.int64
        return self("Constant", value=numpy_helper.from_array(np.array(value, dtype)))

    def weight(self, *shape: int) -> str:
        self.shapes.append(shape)
        return f"w{len(self.shapes) - 1}"

    def input(self, name: str, shape: Sequence[int | str], dtype: int = TensorProto.FLOAT) -> str:
        self.graph.input.append(helper.make_tensor_value_info(name, dtype, shape))
        return name

    def encoded_weight(self, index: int) -> bytes:
        shape = self.shapes[index]
        values = (self.random.random(shape, np.float32) - 0.5) * np.float32(max(shape) ** -0.5)
        tensor = numpy_helper.from_array(values, f"w{index}")
        if self.data:
            with self.data.open("ab" if index else "wb") as data:
                onnx.external_data_helper.set_external_data(
                    tensor, self.data.name, data.tell(), values.nbytes
                )
                data.write(tensor.raw_data)
            tensor.ClearField("raw_data")
        return length_prefixed(5, tensor.ByteSize()) + bytes(tensor.SerializeToString())

    def save(self, result: str, shape: Sequence[int | str]) -> None:
        self.graph.output.append(helper.make_tensor_value_info(result, TensorProto.FLOAT, shape))
        parts = [self.graph.SerializeToString(), *map(self.encoded_weight, range(len(self.shapes)))]
        head = onnx.ModelProto(ir_version=8, opset_import=[helper.make_opsetid("", 14)])
        with self.path.open("wb") as file:
            file.write(head.SerializeToString() + length_prefixed(7, sum(map(len, parts))))
            file.writelines(parts)


def transformer(path: Path, nodes: int) -> None:
    """An encoder as a tracing exporter writes it, with its shape arithmetic and spelt-out norms."""
    net, width, heads = Net(path), 32, 4

    def reshaped(x: str, *last: int) -> str:
        sizes = [net("Gather", net("Shape", x), net.literal(axis)) for axis in (0, 1)]
        lead = [net("Unsqueeze", size, net.literal([0])) for size in sizes]
        return net("Reshape", x, net("Concat", *lead, *(net.literal([n]) for n in last), axis=0))

    def dense(x: str, inner: int, outer: int) -> str:
        return net(
            "Add", net("MatMul", x, net("Transpose", net.weight(outer, inner))), net.weight(outer)
        )

    def normalised(x: str) -> str:
        offset = net("Sub", x, net("ReduceMean", x, axes=[-1]))
        power = net("ReduceMean", net("Pow", offset, net.literal(2.0)), axes=[-1])
        unit = net("Div", offset, net("Sqrt", net("Add", power, net.literal(1e-5))))
        return net("Add", net("Mul", unit, net.weight(width)), net.weight(width))

    x = net.input("x", [1, 16, width])
    while len(net.graph.node) < nodes - 60:
        query, key, value = (
            net("Transpose", reshaped(dense(x, width, width), heads, width // heads), perm=order)
            for order in ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3])
        )
        scores = net("Mul", net("MatMul", query, key), net.literal((width // heads) ** -0.5))
        odds = net("Identity", net("Cast", net("Softmax", scores, axis=-1), to=TensorProto.FLOAT))
        net("ReduceMax", odds)  # Nothing reads this, so that an edit has work to do.
        mixed = reshaped(net("Transpose", net("MatMul", odds, value), perm=[0, 2, 1, 3]), width)
        x = normalised(net("Add", x, dense(mixed, width, width)))
        wide = dense(x, width, 4 * width)
        gate = net("Add", net("Erf", net("Div", wide, net.literal(2**0.5))), net.literal(1.0))
        wide = net("Mul", net("Mul", wide, gate), net.literal(0.5))
        x = normalised(net("Add", x, net("Identity", dense(wide, 4 * width, width))))
    net.save(x, [1, 16, width])


def heavy(path: Path, layers: int, width: int, external: bool) -> None:
    """A picture through wide layers to boxes and scores, so that preproc and add-nms apply."""
    net = Net(path, external)
    x = net("MatMul", net("Flatten", net.input("image", [1, 3, 8, 8])), net.weight(192, width))
    for _ in range(layers):
        x = net("Identity", net("Relu", net("MatMul", x, net.weight(width, width))))
    boxes = net("Reshape", x, net.literal([1, width // 4, 4]))
    scores = net("Sigmoid", net("Reshape", x, net.literal([1, width // 8, 8])))
    net.graph.node.append(helper.make_node("Identity", [boxes], ["boxes"]))
    net.graph.node.append(helper.make_node("Concat", [scores, scores], ["scores"], axis=1))
    net.graph.output.append(helper.make_tensor_value_info("boxes", 1, [1, width // 4, 4]))
    net.save("scores", [1, width // 4, 8])


def chain(path: Path, length: int) -> None:
    net = Net(path)
    x = net.input("x", ["n", 4])
    for step in range(length):
        x = net(("Identity", "Sin", "Transpose", "Transpose")[step % 4], x)
    net.save(x, ["n", 4])


def readers(path: Path, count: int) -> None:
    """One value with many readers, half of them twins."""
    net = Net(path)
    x = total = net("Identity", net.input("x", ["n", 4]))
    for reader in range(count):
        total = net("Max", total, net("LeakyRelu", x, alpha=float(reader // 2)))
    net.save(total, ["n", 4])


def concat(path: Path, count: int) -> None:
    net = Net(path)
    parts = [net.input("x", ["n", 1])]
    for _ in range(count):
        parts.append(net("Identity", net("Sin", parts[-1])))
    net.save(net("Concat", *parts[1:], axis=1), ["n", count])


def branches(path: Path, count: int) -> None:
    """If nodes whose branches all use the same names; every other one is decided."""
    net = Net(path)
    x, open_choice = net.input("x", ["n"]), net.input("c", [], TensorProto.BOOL)
    conditions = open_choice, net("Constant", value=numpy_helper.from_array(np.array(True)))
    for step in range(count):
        then_branch, else_branch = (
            helper.make_graph(
                [helper.make_node(op, [x], ["t"]), helper.make_node("Identity", ["t"], ["r"])],
                op,
                [],
                [helper.make_tensor_value_info("r", TensorProto.FLOAT, ["n"])],
            )
            for op in ("Sin", "Cos")
        )
        x = net("If", conditions[step % 2], then_branch=then_branch, else_branch=else_branch)
    net.save(x, ["n"])


SCALED: dict[str, Callable[[Path, int], None]] = {
    maker.__name__: maker for maker in (transformer, chain, readers, concat, branches)
}
HEAVY = {
    "inline-1g": (16, 4096, False),
    "external-3g": (48, 4096, True),
    "external-3m": (48, 128, True),
}

if __name__ == "__main__":
    workload, target = sys.argv[1], Path(sys.argv[2])
    if workload in HEAVY:
        heavy(target, *HEAVY[workload])
    else:
        kind, size = workload.split("-")
        SCALED[kind](target, int(size))
