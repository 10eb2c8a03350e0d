#!/usr/bin/python3
"""Checks the includes of the C files named. Run it at the top of the source tree.

The subdir() calls in the meson.build files put the folders in order, each after its own subfolders,
and a folder may include only those before it. The folders of src/ that come after core are parts,
but for src/parts, which lists them, and src/app. A module is NAME.c with NAME.h and NAME_private.h.
No circle of includes may join folders or modules.
"""

import re
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

IN_ORDER = ("src/", "tools/feedctl/")
# Whatever their order, the folders in one of these groups do not include each other.
PEERS = [{"store", "cache", "bus"}, {"service", "ops"}]
MAY_USE_PARTS = ("src/parts/", "tools/feedctl/files/", "tools/feedctl/webhook/", "tests/")
MAY_USE_ADMIN = ("src/store/admin/", "tools/feedctl/", "tests/")
MAY_USE_H2O = ("src/http/", "subprojects/loopio/", "tests/unit/http/", "benchmark/constant.c")
INCLUDE_PATH = [Path("src"), Path("tools"), Path("subprojects/loopio/include")]

# src/feed is pure. Of what it may include, only stdio.h and time.h offer anything that is not.
PURE_HEADERS = re.compile(
    r"(assert|ctype|endian|errno|float|inttypes|limits|math|std\w+|strings?|time)\.h"
    r"|sys/param\.h"  # for MIN and MAX
    r"|(jansson|sodium|uni\w+(?<!unistd)|xxhash)\.h|sodium/.*"
    r"|feed/.*|base/(?!clock|log|metrics).*"
)
IMPURE_CALL = re.compile(
    r"\b(v?[fd]?printf|f?puts|f?putc|putchar|f?getc|fgets|getline|f?scanf|perror"
    r"|f(open|read|write|flush)|getenv|system|s?rand(om)?|randombytes_\w+"
    r"|time|clock|clock_gettime|nanosleep|json_(load|dump)(f|fd|_file))\s*\("
)
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')
SUBDIR = re.compile(r"^[^#\n]*\bsubdir\(\s*'([^']+)'", re.MULTILINE)
COMMENT_OR_STRING = re.compile(r"""/\*.*?\*/|//[^\n]*|"(\\.|[^"\\])*"|'(\\.|[^'\\])*'""", re.DOTALL)


class Include(NamedTuple):
    path: Path
    line: int
    header: str
    target: Path | None  # None for a header of the system, or one that the build makes

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.header}"


def includes(path: Path) -> Iterator[Include]:
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if match := INCLUDE.match(line):
            places = (folder / match[1] for folder in [path.parent, *INCLUDE_PATH])
            target = next((place for place in places if place.is_file()), None)
            yield Include(path, number, match[1], target)


def within(path: Path, *folders: str) -> bool:
    return str(path).startswith(folders)


def layer_of(path: Path) -> str | None:
    return path.parts[1] if within(path, "src/") else None


def build_order(folder: Path) -> Iterator[Path]:
    build_file = folder / "meson.build"
    for name in SUBDIR.findall(build_file.read_text() if build_file.exists() else ""):
        yield from build_order(folder / name)
    yield folder


class Layout:
    def __init__(self) -> None:
        self.order = list(build_order(Path()))
        layers = [folder.name for folder in self.order if folder.parent == Path("src")]
        self.parts = set(layers[layers.index("core") + 1 :]) - {"parts", "app"}

    def fault(self, path: Path, target: Path) -> str | None:
        """What is wrong with an include of one of the project's own headers."""
        ours, theirs = layer_of(path), layer_of(target)
        if within(path, "subprojects/") and not within(target, "subprojects/"):
            return "loopio knows nothing of feedd"
        if within(target, "src/store/admin/") and not within(path, *MAY_USE_ADMIN):
            return "store/admin blocks, and is for feedctl alone"
        if theirs in self.parts and theirs != ours and not within(path, *MAY_USE_PARTS):
            return "a part includes no other" if ours in self.parts else "the core includes no part"
        if ours != theirs and any({ours, theirs} <= group for group in PEERS):
            return f"{ours} and {theirs} do not include each other"
        if within(path, *IN_ORDER) and target.parent in self.order:
            if self.order.index(target.parent) > self.order.index(path.parent):
                return f"{path.parent} comes before {target.parent} in the build"
        return None


def brings_h2o(target: Path | None, seen: set[Path]) -> bool:
    """True for a header of src/http that includes h2o's, directly or through another."""
    if target is None or target in seen or not within(target, "src/http/"):
        return False
    seen.add(target)
    return any(
        each.header.startswith("h2o") or brings_h2o(each.target, seen) for each in includes(target)
    )


def include_fault(include: Include, layout: Layout) -> str | None:
    path, _, header, target = include
    if ".." in Path(header).parts:
        return "name a header from the top of src/, without .."
    if re.match(r"h2o\b", header) and not within(path, *MAY_USE_H2O):
        return "h2o's headers stay within src/http and loopio"
    if re.match(r"h2o\b", header) and "include" in path.parts:
        return "loopio's public headers would hand h2o's on to every user"
    if target and (fault := layout.fault(path, target)):
        return fault
    if layer_of(path) == "feed" and not PURE_HEADERS.fullmatch(header):
        return "src/feed does no I/O and reads no clock"
    if not within(path, *MAY_USE_H2O) and brings_h2o(target, set()):
        return "it brings h2o's headers out of src/http"
    return None


def file_faults(path: Path, layout: Layout) -> Iterator[str]:
    if within(path, *IN_ORDER) and path.parent not in layout.order:
        yield f"{path}: no subdir() in a meson.build gives its folder a place"
        return
    for include in includes(path):
        if fault := include_fault(include, layout):
            yield f"{include}: {fault}"
    if layer_of(path) == "feed":
        code = COMMENT_OR_STRING.sub(lambda text: "\n" * text[0].count("\n"), path.read_text())
        for number, line in enumerate(code.splitlines(), 1):
            if call := IMPURE_CALL.search(line):
                yield f"{path}:{number}: {call[1]}: src/feed does no I/O and reads no clock"


# For each folder or module, those that it includes, each with the first include that does it.
Graph = defaultdict[str, dict[str, Include]]


def shortest_circle(graph: Graph, start: str) -> list[str] | None:
    routes, seen = deque([[start]]), {start}
    while routes:
        route = routes.popleft()
        if start in graph[route[-1]]:
            return route
        unseen = sorted(graph[route[-1]].keys() - seen)
        seen.update(unseen)
        routes.extend([*route, each] for each in unseen)
    return None


def circles(paths: list[Path], kind: str, unit_of: Callable[[Path], str]) -> Iterator[str]:
    """Everything that lies on a circle is in at least one of those shown."""
    graph: Graph = defaultdict(dict)
    for include in (each for path in paths for each in includes(path)):
        if include.target and unit_of(include.target) != unit_of(include.path):
            graph[unit_of(include.path)].setdefault(unit_of(include.target), include)
    shown: set[str] = set()
    for start in sorted(graph):
        if start not in shown and (circle := shortest_circle(graph, start)):
            shown.update(circle)
            yield f"a circle of {kind}: {' -> '.join([*circle, start])}"
            yield from (f"    {graph[a][b]}" for a, b in zip(circle, [*circle[1:], start]))


def module_of(path: Path) -> str:
    """loopio keeps its public headers apart from their sources."""
    name = str(path.with_suffix("")).removesuffix("_private")
    return name.replace("loopio/include/loopio/", "loopio/src/")


def faults(paths: list[Path]) -> Iterator[str]:
    layout = Layout()
    for path in paths:
        yield from file_faults(path, layout)
    yield from circles(paths, "folders", lambda path: str(path.parent))
    yield from circles(paths, "modules", module_of)


if __name__ == "__main__":
    sys.exit("\n".join(faults([Path(name) for name in sys.argv[1:]])) or None)
