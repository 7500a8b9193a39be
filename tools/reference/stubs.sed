# Turns a stub into a source file that pdoc can import.
0,/^from /s//from __future__ import annotations\n&/
# Of several overloads, the last and fullest is shown.
/@overload$/d
# pdoc would spell NumPy's aliases out in several lines.
s/ArrayLike/_&/g
s/^from numpy.typing import .*/import numpy; _ArrayLike = type("ArrayLike", (), {"__module__": "numpy.typing"})/
s/NDArray\[Any\]/numpy.ndarray/g
