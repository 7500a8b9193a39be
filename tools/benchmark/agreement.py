"""Runs a real model and its simplified form at two input sizes. Usage: agreement.py NAME A B

Prints the largest error at each size, as a share of the output's largest value.
"""

import sys

import numpy as np
import onnxruntime as ort


def feeds(name: str, batch: int, length: int) -> dict[str, np.ndarray]:
    random = np.random.default_rng(length)
    tokens = random.integers(1, 100, (batch, length))
    if name == "minilm":
        mask = np.ones_like(tokens)
        mask[-1, length // 2 :] = 0
        return {"input_ids": tokens, "attention_mask": mask, "token_type_ids": 0 * tokens}
    if name == "piper":  # The zeros switch off its noise.
        scales = np.array([0, 1, 0], np.float32)
        return {"input": tokens[:1], "input_lengths": np.array([length]), "scales": scales}
    if name == "kokoro":
        style = random.normal(0, 0.1, (1, 256)).astype(np.float32)
        return {"input_ids": tokens[:1], "style": style, "speed": np.ones(1, np.float32)}
    if name == "resnet50":
        return {"x": random.random((batch, 3, 16 * length, 12 * length), np.float32)}
    return {"x": tokens}


def main(name: str, *paths: str) -> None:
    settings = ort.SessionOptions()
    settings.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    settings.log_severity_level = 3
    sessions = [ort.InferenceSession(path, settings) for path in paths]
    errors = []
    for size in (1, 7), (2, 12):
        before, after = (session.run(None, feeds(name, *size))[0] for session in sessions)
        assert before.shape == after.shape, f"{before.shape} became {after.shape}"
        errors.append(np.abs(before - after).max() / np.abs(before).max())
    print(", ".join(f"{error:.0e}" for error in errors))


if __name__ == "__main__":
    main(*sys.argv[1:])
