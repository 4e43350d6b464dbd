"""Usage: check.py SOURCE_FOLDER LIST_OF_LAYERS. Prints each path that leads to a higher layer, and fails if any does.

A module belongs to the longest entry of the list that it starts with, so `raw::edit` may lie above the rest of `raw`.
Comments and test modules are left out. A method that a higher layer adds to a type is not seen, as it has no path.
"""

import re
import sys
from pathlib import Path

TOKEN = re.compile(r"\w+|::|\S")


def trees(tokens, at, prefix):
    """The paths of the use tree or plain path that starts at `at`, each with the name that it binds; and its end."""
    if tokens[at] == "{":
        found, at = [], at + 1
        while tokens[at] != "}":
            more, at = trees(tokens, at, prefix)
            found += more
            at += tokens[at] == ","
        return found, at + 1
    path = prefix + [tokens[at]]
    if tokens[at + 1] == "::" and tokens[at + 2] != "<":
        return trees(tokens, at + 2, path)
    if tokens[at + 1] == "as":
        return [(path, tokens[at + 2])], at + 3
    return [(path, path[-1])], at + 1


def tokens_of(file):
    code = re.sub(r"//.*", "", file.read_text())
    return TOKEN.findall(re.split(r"^#\[cfg\(test\)\]\nmod \w+ \{", code, flags=re.M)[0]) + [";", ";"]


def names_at_root(source):
    """The path behind each name that lib.rs imports. That of a glob is under `*`."""
    tokens = tokens_of(source / "lib.rs")
    top_level = (at for at, token in enumerate(tokens) if token == "use" and tokens[:at].count("{") == tokens[:at].count("}"))
    return {name: path[path[0] == "crate" :] for at in top_level for path, name in trees(tokens, at + 1, [])[0]}


def paths_in(file, module):
    """Each path that starts with `crate` or `super`, from the crate's root."""
    tokens = tokens_of(file)
    for at, token in enumerate(tokens):
        if token in ("crate", "super") and tokens[at + 1] == "::" and tokens[at - 1] != "::":
            for path, _ in trees(tokens, at, [])[0]:
                ups = path.count("super")
                yield path[1:] if token == "crate" else module[: max(len(module) - ups, 0)] + path[ups:]


def main(source, layer_list):
    lines = [line.split() for line in layer_list.read_text().splitlines() if line and not line.startswith("#")]
    heights = {tuple(entry.split("::")): height for height, line in enumerate(lines) for entry in line}
    root = names_at_root(source)
    modules = {file.stem for file in source.iterdir()}

    def height_of(path):
        starts = (tuple(path[:length]) for length in range(len(path), 0, -1))
        return next((heights[start] for start in starts if start in heights), None)

    faults = []
    for file in sorted(source.rglob("*.rs")):
        module = [part for part in file.relative_to(source).with_suffix("").parts if part != "mod"]
        if module == ["lib"] or module[-1].endswith("tests"):
            continue
        height = height_of(module)
        if height is None:
            faults.append(f"{file}: {layer_list} has no layer for it")
            continue
        for path in paths_in(file, module):
            defined = path if path[0] in modules else root.get(path[0], root.get("*", path))
            if (height_of(defined) or 0) > height:
                faults.append(f"{file}: `{'::'.join(path)}` lies in a higher layer")
    print(*dict.fromkeys(faults), sep="\n", end="\n" if faults else "")
    return bool(faults)


sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
