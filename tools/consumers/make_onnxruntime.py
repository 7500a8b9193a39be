"""Writes lib/target/targets/onnxruntime-1.N.yaml for every release from 1.12 on, from its wheel.

usage: make_onnxruntime.py NEWEST       such as 1.32

Run it through tools/scripts/with-env, whose onnx knows the newest types. The releases are installed
in build/consumers. Those before 1.15 need python3.10 on the path, or named in PYTHON_3_10.
"""

import itertools
import platform
import re
import sys
import textwrap
from collections import Counter, defaultdict
from typing import NamedTuple

from onnxruntime_survey import OLDEST_WITH_TABLES, Release, Revision, Types
from real import ROOT

OLDEST = 12
WIDTH = 100
TYPE_LIST = re.compile(r"<([^>]*)>")  # stands for a list of types until anchors are given out
FAMILIES = ("float", "bfloat", "int", "uint", "bool", "string", "complex", "seq", "optional", "map")


class Rule(NamedTuple):
    opsets: tuple[str, ...]
    conditions: tuple[str, ...]


def type_list(names: frozenset[str]) -> str:
    def rank(name: str) -> tuple[int, int, str]:
        family = next(i for i, prefix in enumerate(FAMILIES) if name.startswith(prefix))
        return family, -int((re.findall(r"\d+", name) or ["0"])[0]), name

    return f"<{', '.join(sorted(names, key=rank))}>"


def products(taken: set[Types]) -> list[tuple[frozenset[str], ...]]:
    """Few products of sets that hold exactly these tuples."""
    found = [tuple(frozenset([name]) for name in types) for types in taken]
    for axis in reversed(range(len(found[0]) if found else 0)):
        merged = defaultdict[tuple[frozenset[str], ...], frozenset[str]](frozenset)
        for product in found:
            merged[product[:axis] + product[axis + 1 :]] |= product[axis]
        found = [(*rest[:axis], names, *rest[axis:]) for rest, names in merged.items()]
    return found


def type_conditions(revision: Revision, product: tuple[frozenset[str], ...]) -> list[str]:
    """The first input's types, and those of other variables where ONNX allows more."""
    if revision.name in ("If", "Loop", "Scan", "SequenceMap"):
        return []  # Their values have types of any mix, which are judged inside the bodies.
    first = revision.inputs[0][1] if revision.inputs else ""
    lists = {
        variable: type_list(names)
        for (variable, allowed), names in zip(revision.variables.items(), product, strict=True)
        if names != allowed or (variable == first and len(names) > 1)
    }
    found = [f"types: {lists.pop(first)}"] if first in lists else []
    if revision.is_standard:
        pairs = ", ".join(f"{variable}: {types}" for variable, types in lists.items())
        return [*found, f"type_variables: {{{pairs}}}"] if pairs else found
    inputs = [f"{{types: {lists.pop(v)}}}" if v in lists else "{}" for _, v, _ in revision.inputs]
    while inputs and inputs[-1] == "{}":
        inputs.pop()
    if inputs:
        found.append(f"inputs: [{', '.join(inputs)}]")
    if len(set(revision.outputs)) == 1 and revision.outputs[0] in lists:
        found.append(f"output_types: {lists[revision.outputs[0]]}")
    return found


def rules_of(release: Release) -> dict[str, set[Rule]]:
    opsets_of: dict[tuple[str, tuple[str, ...]], set[int]] = defaultdict(set)
    spans: dict[str, tuple[int, int]] = {}
    for revision in release.revisions:
        op = revision.name if revision.is_standard else f"{revision.domain}::{revision.name}"
        spans.setdefault(op, (revision.opsets[0], release.opsets.get(revision.domain, 1)))
        limits = [f"attributes: {{{release.limits[op]}}}"] if op in release.limits else []
        for opset, taken in release.taken(revision).items():
            for product in products(taken):
                opsets_of[op, (*type_conditions(revision, product), *limits)].add(opset)
    rules = defaultdict(set)
    for (op, conditions), opsets in opsets_of.items():
        for _, run in itertools.groupby(enumerate(sorted(opsets)), lambda pair: pair[1] - pair[0]):
            numbers = [opset for _, opset in run]
            # An open end spares the next release from repeating the rule.
            since = [f"since: {numbers[0]}"] if numbers[0] > 1 else []
            until = [f"until: {numbers[-1]}"] if numbers[-1] < spans[op][1] else []
            rules[op].add(Rule((*since, *until), conditions))
    return rules


def with_anchors(lines: list[str]) -> list[str]:
    """Spells a list of types once, and then refers to it."""
    counts = Counter(found for line in lines for found in TYPE_LIST.findall(line))
    anchors: dict[str, str] = {}

    def spell(match: re.Match[str]) -> str:
        types = match[1]
        if types in anchors:
            return f"*{anchors[types]}"
        if counts[types] == 1 or types.count(",") < 3:
            return f"[{types}]"
        anchors[types] = f"types{len(anchors) + 1}"
        return f"&{anchors[types]} [{types}]"

    return [TYPE_LIST.sub(spell, line) for line in lines]


def listed(names: list[str]) -> str:
    quoted = [f'"{name}"' if name.startswith(":") else name for name in sorted(names)]
    return quoted[0] if len(quoted) == 1 else f"[{', '.join(quoted)}]"


def operator_lines(rules: dict[str, set[Rule]]) -> list[str]:
    groups = defaultdict(list)
    for op, own in rules.items():
        for rule in own:
            groups["::" in op, rule].append(op)

    def order(key: tuple[bool, Rule]) -> tuple[object, ...]:
        since = [int(text.split()[1]) for text in key[1].opsets if text.startswith("since")]
        return key[0], min(groups[key]), since, key[1]

    entries = [
        "\n".join([f"op: {listed(groups[key])}", *key[1].opsets, *key[1].conditions])
        for key in sorted(groups, key=order)
    ]
    lines = []
    for entry in with_anchors(entries):
        keys = entry.split("\n")
        if len(short := f"  - {{{', '.join(keys)}}}") <= WIDTH:
            lines.append(short)
        else:
            lines += [f"  - {keys[0]}", *(f"    {key}" for key in keys[1:])]
    return lines


def header(minor: int, release: Release) -> list[str]:
    source = "the wheel's table of kernels"
    if not release.has_tables:
        source = f"the kernels of 1.{OLDEST_WITH_TABLES}, less those that this release's wheel said it lacks"
    checked = (
        f"Generated from {source}, and from models of one node that it loaded or refused, on "
        f"{platform.system()} {platform.machine()}. It leaves out most limits on attributes and "
        "shapes, and what later releases added to a contrib operator."
    )
    newest, newest_ml = release.opsets[""], release.opsets["ai.onnx.ml"]
    return [
        "# Written by tools/consumers/make_onnxruntime.py.",
        f"release: ONNX Runtime {release.consumer.version}, CPU",
        f"checked: {checked}",
        "functions: true" if minor == OLDEST else f"extends: onnxruntime-1.{minor - 1}",
        f"opsets: {{ai.onnx: [1, {newest}], ai.onnx.ml: [1, {newest_ml}]}}",
        f"ir_version: {release.ir_version}",
    ]


def main() -> None:
    if len(sys.argv) != 2 or not re.fullmatch(r"1\.\d+", sys.argv[1]):
        sys.exit(__doc__)
    before: dict[str, set[Rule]] = {}
    for minor in range(OLDEST, int(sys.argv[1][2:]) + 1):
        release = Release(minor)
        rules = rules_of(release)
        lines = header(minor, release)
        if gone := [op for op in before if op not in rules]:
            lines.append(f"without: {listed(gone)}")
        if changed := {op: own for op, own in rules.items() if own != before.get(op)}:
            lines += ["operators:", *operator_lines(changed)]
        wrapped = map(textwrap.TextWrapper(WIDTH, "", " " * 6, break_on_hyphens=False).fill, lines)
        path = ROOT / f"lib/target/targets/onnxruntime-1.{minor}.yaml"
        path.write_text("\n".join(wrapped) + "\n")
        print(f"{path.name}: {len(rules)} operators, {len(changed)} new or changed", flush=True)
        before = rules


if __name__ == "__main__":
    main()
