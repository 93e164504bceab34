"""A small audit is mostly imports. These settings of the process save about a third of its time."""

import atexit
import gc
import os


def trim_overhead() -> None:
    """Turns off work that no command needs."""
    gc.set_threshold(1_000_000)  # imports and reports make many objects, and little garbage
    atexit.register(gc.freeze)  # nor is it worth collecting on the way out
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the work has threads of its own
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # looking for them reads every installed package


def defer_numpys_tools() -> None:
    """SciPy imports every name of NumPy, among them a Fortran compiler and a test kit. These now wait to be used."""
    import lazy_loader
    import numpy as np

    for name in ("f2py", "testing", "polynomial", "ctypeslib", "char", "rec"):
        setattr(np, name, lazy_loader.load(f"numpy.{name}", suppress_warning=True))
