"""The error for an optional library that is not installed."""

from importlib.util import find_spec

from towhom.core.errors import TowhomError

_PIP_ARGUMENTS = {
    "train": "-c constraints.txt '.[train]'",
    "accurate": "'.[accurate]' ./packages/accurate",
}


def require(extra: str, task: str, *modules: str, error: type[TowhomError] = TowhomError) -> None:
    """Raise `error` with the command that installs `extra`, unless all the modules are found."""
    for module in modules:
        try:
            if find_spec(module):
                continue
        except ImportError:  # the package that holds it is missing or broken
            pass
        library = module.partition(".")[0]
        raise error(f"{task} needs the {library} library. {how_to_install(extra)}")


def how_to_install(extra: str) -> str:
    arguments = _PIP_ARGUMENTS.get(extra, f"'.[{extra}]'")
    return f"In a clone of towhom, run: pip install {arguments}"
