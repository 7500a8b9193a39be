"""One other tool doing one job, the way its manual shows. Usage: peers.py TOOL edit|simplify IN OUT"""

import sys


def graphsurgeon(job: str, source: str, target: str) -> None:
    import onnx
    import onnx_graphsurgeon as gs

    graph = gs.import_onnx(onnx.load(source))
    if job == "simplify":
        graph.fold_constants()
    onnx.save(gs.export_onnx(graph.cleanup().toposort()), target)


def onnxsim(_job: str, source: str, target: str) -> None:
    import onnx
    from onnxsim import simplify

    onnx.save(simplify(onnx.load(source))[0], target)


def onnxslim(_job: str, source: str, target: str) -> None:
    import onnx
    from onnxslim import slim

    onnx.save(slim(onnx.load(source)), target)


def onnxscript(_job: str, source: str, target: str) -> None:
    import onnx_ir
    from onnxscript.optimizer import optimize

    onnx_ir.save(optimize(onnx_ir.load(source)), target)


def onnx_ir(_job: str, source: str, target: str) -> None:
    from onnx_ir import load, save
    from onnx_ir.passes import common

    model = load(source)
    common.TopologicalSortPass()(model)
    common.RemoveUnusedNodesPass()(model)
    save(model, target)


def onnxruntime(_job: str, source: str, target: str) -> None:
    from onnxruntime import GraphOptimizationLevel, InferenceSession, SessionOptions

    settings = SessionOptions()
    # The basic level is the one that writes standard operators only.
    settings.graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_BASIC
    settings.optimized_model_filepath = target
    # Neither changes the saved model, and both would only slow this peer down.
    settings.enable_mem_reuse = False
    settings.add_session_config_entry("session.disable_prepacking", "1")
    InferenceSession(source, settings)


FOR_JOB = {
    "edit": [onnx_ir, graphsurgeon],
    "simplify": [onnxruntime, onnxsim, graphsurgeon, onnxslim, onnxscript],
}

if __name__ == "__main__":
    tool, *arguments = sys.argv[1:]
    next(peer for peer in FOR_JOB[arguments[0]] if peer.__name__ == tool)(*arguments)
