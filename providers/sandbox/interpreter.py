"""What this Python needs of the environment, so that a second one can be started from the same program file."""

import os
import sys

# Each is a list of folders in which the system's loader looks for libraries, or names the loader itself.
LOADER_VARIABLES = (
    "LD_LIBRARY_PATH", "LIBPATH", "NIX_LD", "NIX_LD_LIBRARY_PATH",
    "DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH", "DYLD_FRAMEWORK_PATH", "DYLD_FALLBACK_FRAMEWORK_PATH",
)  # fmt: skip
# These say where the standard library is.
_PYTHON_VARIABLES = ("PYTHONHOME", "PYTHONPLATLIBDIR")


def startup_variables() -> dict[str, str]:
    """Return those that are set. They hold only paths, and so no secret."""
    names = list(LOADER_VARIABLES)
    if not sys.flags.ignore_environment:
        names += _PYTHON_VARIABLES
    return {name: os.environ[name] for name in names if os.environ.get(name)}


def is_placed_by_variables() -> bool:
    """Whether a Python that ignored the environment might not find its standard library."""
    return any(name in _PYTHON_VARIABLES for name in startup_variables())
