#!/usr/bin/python3
"""embed.py FILE HEADER DEPFILE: turns a file into a C header, so that programs need no files.

Each part of a file of SQL or Lua starts with a line `-- name: NAME` and becomes the string macro
SQL_NAME or LUA_NAME. What stands before the first part describes the file and is left out. Any
other file is one part: index.html becomes HTML_INDEX.

SQL names a constant of C with a colon, as in `kind = :CHANGE_BODY`. Its number comes from the one
header, in src/ or beside the file, that gives it a plain value.
"""

import json
import re
import sys
from pathlib import Path

USE = re.compile(r"(?<![:\w]):([A-Z][A-Z0-9_]+)")
DEFINITION = re.compile(r"^(?: +(\w+) = |#define (\w+) INT64_C\()(-?\d+)(?: << (\d+))?[,)]", re.M)


def constants(source: Path, names: set[str]) -> dict[str, tuple[int, Path]]:
    """The value of each name, and the header that has it."""
    headers = {*Path(__file__).resolve().parent.rglob("*.h"), *source.resolve().parent.glob("*.h")}
    found = [
        (member or macro, (int(number) << int(shift or 0), path))
        for path in headers
        for member, macro, number, shift in DEFINITION.findall(path.read_text())
        if (member or macro) in names
    ]
    for name in names:
        if (count := sum(name == each for each, _ in found)) != 1:
            sys.exit(f"{source}: error: {count} headers give {name} a plain value, where one must")
    return dict(found)


def literal(text: str) -> str:
    """Two question marks would begin a trigraph."""
    return json.dumps(text, ensure_ascii=False).replace("??", "?\\?")


def header(source: Path, text: str) -> str:
    prefix = source.suffix.lstrip(".")
    parts = re.split(r"^-- name: (\w+)\n", text, flags=re.MULTILINE)
    if prefix not in ("sql", "lua"):
        parts = ["", source.stem, text]
    macros = [
        f"#define {prefix.upper()}_{name.upper()} {literal(part.strip())}\n"
        for name, part in zip(parts[1::2], parts[2::2])
    ]
    return "#pragma once\n" + "".join(macros)


def embed(source: Path, output: Path, depfile: Path) -> None:
    text, used = source.read_text(), {}
    if source.suffix == ".sql":
        used = constants(source, set(USE.findall(text)))
        text = USE.sub(lambda use: str(used[use[1]][0]), text)
    output.write_text(header(source, text))
    paths = sorted(str(path).replace(" ", "\\ ") for _, path in used.values())
    depfile.write_text(f"{output}: {' '.join(paths)}\n")


if __name__ == "__main__":
    embed(*map(Path, sys.argv[1:4]))
