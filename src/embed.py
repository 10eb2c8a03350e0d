#!/usr/bin/python3
"""Turn a file into a C header, so that the programs need no files at run time.

Each part of a file of SQL or Lua starts with a line `-- name: NAME` and becomes the string macro
SQL_NAME or LUA_NAME. What stands before the first part describes the file and is left out. Any
other file is one part: index.html becomes HTML_INDEX.
"""

import json
import re
import sys
from pathlib import Path


def literal(text: str) -> str:
    """Two question marks would begin a trigraph."""
    return json.dumps(text, ensure_ascii=False).replace("??", "?\\?")


def header(source: Path) -> str:
    prefix = source.suffix.lstrip(".")
    parts = re.split(r"^-- name: (\w+)\n", source.read_text(), flags=re.MULTILINE)
    if prefix not in ("sql", "lua"):
        parts = ["", source.stem, source.read_text()]
    macros = [
        f"#define {prefix.upper()}_{name.upper()} {literal(text.strip())}\n"
        for name, text in zip(parts[1::2], parts[2::2])
    ]
    return "#pragma once\n" + "".join(macros)


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(header(Path(sys.argv[1])))
