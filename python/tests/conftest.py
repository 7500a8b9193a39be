from pathlib import Path

import onnx_surgeon as surgeon
import pytest


@pytest.fixture
def testdata() -> Path:
    return Path(__file__).parents[2] / "testdata"


@pytest.fixture
def classifier(testdata: Path) -> surgeon.Model:
    return surgeon.load(testdata / "classifier.onnxtxt")


@pytest.fixture
def detector(testdata: Path) -> surgeon.Model:
    return surgeon.load(testdata / "detector.onnxtxt")


@pytest.fixture
def swish(testdata: Path) -> surgeon.Model:
    return surgeon.load(testdata.parent / "tests/install/swish.onnxtxt")
