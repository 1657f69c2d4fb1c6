"""Join the page's ES modules into one script, since a single file has nowhere to import from."""

import re
from collections.abc import Callable

_IMPORT = re.compile(r'^import (\{[\w\s,]*\}) from "\./(\w+)\.js";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:const|function|class) (\w+|[\[{][\w\s,]*[\]}]))", re.MULTILINE)
_OTHER_FORM = re.compile(r"^(?:import|export)\b.*|\{[\w\s,]* as [\w\s,]*\} = \$.*", re.MULTILINE)


def bundle(entry: str, read: Callable[[str], str]) -> str:
    """Return a script in which each module keeps its own scope, and `$name` holds its exports.

    The modules may use `import { a, b } from "./name.js"` and `export const`, `function` or
    `class`, and must not import in a circle. `read` gives a file's text by its name.
    """
    scripts: dict[str, str] = {}

    def add(name: str, importers: tuple[str, ...]) -> None:
        if name in importers:
            raise ValueError(f"Modules import in a circle: {', '.join((*importers, name))}.")
        if name not in scripts:
            source = read(f"{name}.js")
            for _, needed in _IMPORT.findall(source):
                add(needed, (*importers, name))
            scripts[name] = _scoped(name, source)

    add(entry, ())
    return "\n".join(scripts.values())


def _scoped(name: str, source: str) -> str:
    exports = re.findall(r"\w+", " ".join(_EXPORT.findall(source)))
    body = _EXPORT.sub("", _IMPORT.sub(r"const \1 = $\2;", source))
    if other := _OTHER_FORM.search(body):
        raise ValueError(f"{name}.js: expected plain named imports and exports, found {other[0]}")
    return f"const ${name} = (() => {{\n{body}\nreturn {{ {', '.join(exports)} }};\n}})();\n"
