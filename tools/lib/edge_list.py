"""Reads an edge list as `feedctl import follows` does, with none of its code."""

import csv
import gzip
import itertools
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

FOLLOWER_COLUMNS = {"follower", "source", "from"}
FOLLOWEE_COLUMNS = {"followee", "target", "to"}

Graph = dict[str, set[str]]  # every user, and whom they follow


class BadEdgeList(Exception):
    pass


def read_rows(path: Path) -> Iterator[list[str]]:
    opener = gzip.open if is_gzip(path) else open
    with opener(path, "rt", encoding="utf-8-sig") as lines:  # type: ignore[operator]
        for line in map(str.strip, lines):
            if line.startswith(("#", "%")):
                continue
            if delimiter := re.match(r'("[^"]*"|[^\s,;]*) *([,;\t])', line):
                row = next(csv.reader([line], delimiter=delimiter[2], skipinitialspace=True))
            else:
                row = line.split()
            if any(row):
                yield [field.strip().strip('"') for field in row]


def is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def find_header(top: list[list[str]]) -> tuple[int, int, int]:
    """From the first rows: how many to skip, and the columns of follower and followee."""
    for count, row in enumerate(top, 1):
        names = [field.lower().removesuffix("_id") for field in row]
        follower = [i for i, name in enumerate(names) if name in FOLLOWER_COLUMNS]
        followee = [i for i, name in enumerate(names) if name in FOLLOWEE_COLUMNS]
        if follower and followee:
            return count, follower[0], followee[0]
    words = list(itertools.takewhile(lambda row: not any(map(str.isdigit, row[:2])), top))
    rest = top[len(words) :]
    above_numbers = rest and all(field.isdigit() for row in rest for field in row[:2])
    return len(words) if above_numbers else 0, 0, 1


def parse_graph(path: Path) -> Graph:
    rows = read_rows(path)
    top = list(itertools.islice(rows, 5))
    skip, follower, followee = find_header(top)
    graph: Graph = defaultdict(set)
    for row in itertools.chain(top[skip:], rows):
        if len(row) <= max(follower, followee):
            raise BadEdgeList(f"{path}: {row!r} is not a follower and a followee")
        if row[follower] != row[followee]:
            graph[row[follower]].add(sys.intern(row[followee]))
            graph.setdefault(row[followee], set())
    if not graph:
        raise BadEdgeList(f"{path} has no follows")
    return graph


def read_graph(path: Path) -> Graph:
    try:
        return parse_graph(path)
    except (UnicodeDecodeError, EOFError, csv.Error) as error:
        raise BadEdgeList(f"cannot read {path}: {error}") from error
