#!/usr/bin/python3
"""Turn a file of SQL or Lua into a C header, so that the programs need no files at run time.

Each part of the file starts with a line `-- name: NAME` and becomes the string macro SQL_NAME or
LUA_NAME. What stands before the first part describes the file and is left out.
"""

import json
import re
import sys
from pathlib import Path


def header(source: Path) -> str:
    prefix = source.suffix.lstrip(".")
    parts = re.split(r"^-- name: (\w+)\n", source.read_text(), flags=re.MULTILINE)
    macros = [
        f"#define {prefix.upper()}_{name.upper()} {json.dumps(text.strip(), ensure_ascii=False)}\n"
        for name, text in zip(parts[1::2], parts[2::2])
    ]
    return "#pragma once\n" + "".join(macros)


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(header(Path(sys.argv[1])))
