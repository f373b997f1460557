"""Importing this loads what the lessons need, once, in the process that kernels are copied from."""

import gc
import os
from importlib import import_module

import lecturekit

LIBRARIES = ["ipykernel.kernelapp", "ipykernel.debugger", "scipy.optimize", "sympy.tensor.tensor"]

# A kernel sets this as it starts, but matplotlib reads it on import, which here comes first.
os.environ.setdefault("MPLBACKEND", "module://matplotlib_inline.backend_inline")
os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # a warning about breakpoints

for library in LIBRARIES:
    import_module(library)
for package in lecturekit, lecturekit.views, lecturekit.practice:
    for name in package.__all__:
        getattr(package, name)
gc.freeze()  # or each copy would search all of this for rubbish
