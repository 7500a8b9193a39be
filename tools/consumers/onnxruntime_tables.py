"""Prints, as JSON, the operator definitions and CPU kernels of the installed ONNX Runtime."""

import json

from onnxruntime.capi import _pybind_state as state

schemas = [
    {
        "domain": schema.domain,
        "name": schema.name,
        "since": schema.since_version,
        "deprecated": schema.deprecated,
        "contrib": "contrib_ops" in schema.file,
        "inputs": [[p.name, p.typeStr, p.option.name != "Optional"] for p in schema.inputs],
        "outputs": [p.typeStr for p in schema.outputs],
        "min_outputs": schema.min_output,
        "attributes": {name: a.type.name for name, a in schema.attributes.items() if a.required},
        "variables": {t.type_param_str: t.allowed_type_strs for t in schema.type_constraints},
    }
    for schema in state.get_all_operator_schema()
]
kernels = [
    {
        "domain": kernel.domain,
        "name": kernel.op_name,
        "versions": kernel.version_range,
        "types": kernel.type_constraints,
    }
    for kernel in state.get_all_opkernel_def()
    if kernel.provider == "CPUExecutionProvider"
]
print(json.dumps({"schemas": schemas, "kernels": kernels}))
