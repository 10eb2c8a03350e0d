#!/usr/bin/python3
"""Checks the includes of the C files named, which are relative to the top of the source tree."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder of src/ may include itself and those of a lower rank.
RANKS = {"base": 0, "feed": 1, "store": 2, "cache": 2, "bus": 2, "service": 3, "ops": 3}
RANKS |= {"http": 4, "app": 5}
MAY_USE_H2O = ("src/http/", "subprojects/loopio/", "tests/unit/http/")

# src/feed is pure. Of what it may include, only stdio.h and time.h offer anything that is not.
PURE_HEADERS = re.compile(
    r"(assert|ctype|endian|errno|float|inttypes|limits|math|std\w+|strings?|time)\.h"
    r"|(jansson|sodium|uni\w+(?<!unistd)|xxhash)\.h|sodium/.*"
    r"|feed/.*|base/(?!clock|log|metrics).*"
)
IMPURE_CALL = re.compile(
    r"\b(v?[fd]?printf|f?puts|f?putc|putchar|f?getc|fgets|getline|f?scanf|perror"
    r"|f(open|read|write|flush)|getenv|system|s?rand(om)?|randombytes_\w+"
    r"|time|clock|clock_gettime|nanosleep|json_(load|dump)(f|fd|_file))\s*\("
)
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')
COMMENT_OR_STRING = re.compile(r"""/\*.*?\*/|//[^\n]*|"(\\.|[^"\\])*"|'(\\.|[^'\\])*'""", re.DOTALL)


def layer_of(path: Path) -> str | None:
    return path.parts[1] if path.parts[0] == "src" else None


def include_fault(path: Path, header: str) -> str | None:
    layer, target = layer_of(path), header.partition("/")[0]
    if ".." in Path(header).parts:
        return "name a header from the top of src/, without .."
    if re.match(r"h2o\b", header) and not str(path).startswith(MAY_USE_H2O):
        return "h2o's headers stay within src/http and loopio"
    if re.match(r"h2o\b", header) and "include" in path.parts:
        return "loopio's public headers would hand h2o's on to every user"
    if path.parts[0] == "subprojects" and target in RANKS:
        return "loopio knows nothing of feedd"
    if layer and target in RANKS and target != layer and RANKS[target] >= RANKS[layer]:
        return f"{layer} may not include {target}"
    if layer == "feed" and not PURE_HEADERS.fullmatch(header):
        return "src/feed does no I/O and reads no clock"
    return None


def includes(path: Path) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if match := INCLUDE.match(line):
            yield number, match[1]


def brings_h2o(header: str) -> bool:
    """True for a header of src/http that includes h2o's, directly or through another."""
    path = Path("src", header)
    if not header.startswith("http/") or not path.exists():
        return False
    return any(name.startswith("h2o") or brings_h2o(name) for _, name in includes(path))


def faults(path: Path) -> Iterator[str]:
    if layer_of(path) not in (None, *RANKS):
        yield f"{path}: its folder has no rank in {Path(__file__).name}"
        return
    for number, header in includes(path):
        if fault := include_fault(path, header):
            yield f"{path}:{number}: {header}: {fault}"
        elif not str(path).startswith(MAY_USE_H2O) and brings_h2o(header):
            yield f"{path}:{number}: {header}: it brings h2o's headers out of src/http"
    if layer_of(path) == "feed":
        code = COMMENT_OR_STRING.sub(lambda text: "\n" * text[0].count("\n"), path.read_text())
        for number, line in enumerate(code.splitlines(), 1):
            if call := IMPURE_CALL.search(line):
                yield f"{path}:{number}: {call[1]}: src/feed does no I/O and reads no clock"


if __name__ == "__main__":
    sys.exit("\n".join(fault for name in sys.argv[1:] for fault in faults(Path(name))) or None)
