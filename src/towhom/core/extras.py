"""The error for an optional library that is not installed."""

from importlib.util import find_spec

from towhom.core.errors import TowhomError


def require(extra: str, task: str, *modules: str, error: type[TowhomError] = TowhomError) -> None:
    """Raise `error` with the command that installs `extra`, unless all the modules are found."""
    for module in modules:
        try:
            if find_spec(module):
                continue
        except ImportError:  # the package that holds it is missing or broken
            pass
        library = module.partition(".")[0]
        pins = "-c constraints.txt " if extra == "train" else ""
        raise error(
            f"{task} needs the {library} library. "
            f"In a clone of towhom, run: pip install {pins}'.[{extra}]'"
        )
