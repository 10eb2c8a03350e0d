"""The check on includes finds each kind of fault, in a small tree like the project's."""

import pytest

from harness import ROOT, run

SUBDIRS = {
    ".": "src tools/feedctl",
    "src": "base feed store cache service ops http core markers messages parts app",
    "src/store": "pg data admin",
    "src/service": "read write",
    "tools/feedctl": "cli shard",
}


@pytest.fixture
def check(tmp_path):
    """check({path: text}) gives the faults. Each folder has an empty header, x.h."""
    for parent, names in SUBDIRS.items():
        for name in names.split():
            (tmp_path / parent / name).mkdir(parents=True, exist_ok=True)
            (tmp_path / parent / name / "x.h").touch()
        calls = [f"subdir('{name}')\n" for name in names.split()]
        (tmp_path / parent / "meson.build").write_text("".join(["# subdir('new')\n", *calls]))

    def faults(files):
        for path, text in files.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(text)
        result = run(ROOT / "tools/lib/check_includes.py", *files, cwd=tmp_path, check=False)
        assert result.returncode == bool(result.stderr)
        return result.stderr.splitlines()

    return faults


def include(*headers):
    return "".join(f'#include "{header}"\n' for header in headers)


def test_includes_may_point_to_earlier_folders(check):
    allowed = {
        "src/feed/a.c": include("base/x.h") + 'snprintf(a, 9, "time("); /* not printf() */',
        "src/store/admin/a.c": include("store/admin/x.h", "store/data/x.h", "store/pg/x.h"),
        "src/service/write/a.c": include("service/read/x.h", "store/data/x.h", "cache/x.h"),
        "src/http/a.c": include("h2o.h", "ops/x.h", "service/write/x.h"),
        "src/markers/a.c": include("markers/x.h", "http/x.h", "core/x.h"),
        "src/parts/a.c": include("markers/x.h", "messages/x.h"),
        "src/app/a.c": include("parts/x.h"),
        "tools/feedctl/shard/a.c": include("feedctl/cli/x.h", "store/admin/x.h", "parts/x.h"),
        "tools/feedctl/main.c": include("feedctl/shard/x.h"),
        "tests/unit/a.c": include("markers/x.h", "store/admin/x.h"),
    }
    assert check(allowed) == []


@pytest.mark.parametrize(
    "folder, header, words",
    [
        ("src/store/data", "service/read/x.h", "src/store/data comes before src/service/read"),
        ("src/store/pg", "store/data/x.h", "src/store/pg comes before src/store/data"),
        ("tools/feedctl/cli", "feedctl/shard/x.h", "comes before tools/feedctl/shard"),
        ("src/app", "feedctl/cli/x.h", "comes before tools/feedctl/cli"),
        ("src/cache", "store/pg/x.h", "do not include each other"),
        ("src/ops", "service/read/x.h", "do not include each other"),
        ("src/ops", "store/admin/x.h", "for feedctl alone"),
        ("src/markers", "store/admin/x.h", "for feedctl alone"),
        ("src/http", "markers/x.h", "the core includes no part"),
        ("src/core", "markers/x.h", "the core includes no part"),
        ("src/app", "markers/x.h", "the core includes no part"),
        ("src/messages", "markers/x.h", "a part includes no other"),
        ("src/markers", "parts/x.h", "comes before src/parts"),
        ("src/cache", "../store/pg/x.h", "without .."),
        ("src/app", "h2o/socket.h", "h2o's headers stay within"),
        ("subprojects/loopio/include/loopio", "h2o.h", "loopio's public headers"),
        ("subprojects/loopio/src", "base/x.h", "loopio knows nothing"),
        ("src/feed", "unistd.h", "does no I/O"),
        ("src/feed", "base/clock.h", "reads no clock"),
    ],
)
def test_a_forbidden_include_is_named(check, folder, header, words):
    [fault] = check({f"{folder}/a.c": "\n" + include(header)})
    assert fault.startswith(f"{folder}/a.c:2: {header}: ") and words in fault


def test_the_rules_call_nothing_impure(check):
    [fault] = check({"src/feed/a.c": '/* a\n */ printf("a");'})
    assert fault.startswith("src/feed/a.c:2: printf: ")


def test_h2o_does_not_leave_through_another_header(check):
    files = {"src/http/a.h": include("http/b.h"), "src/http/b.h": include("h2o.h")}
    [fault] = check({**files, "src/app/a.c": include("http/a.h")})
    assert fault.startswith("src/app/a.c:1: http/a.h: it brings h2o's headers")


@pytest.mark.parametrize("folder", ["src/new", "src/store/new", "tools/feedctl/new"])
def test_a_folder_needs_a_place_in_the_build(check, folder):
    [fault] = check({f"{folder}/a.c": ""})
    assert fault.startswith(f"{folder}/a.c: no subdir()")


def test_a_circle_of_modules_is_shown(check):
    files = {
        "src/ops/a.c": include("ops/a.h", "ops/a_private.h", "ops/b.h"),
        "src/ops/a.h": "",
        "src/ops/a_private.h": include("ops/a.h"),
        "src/ops/b.h": include("c.h"),
        "src/ops/c.h": "",
    }
    assert check(files) == []
    assert check({**files, "src/ops/c.c": include("ops/a.h")}) == [
        "a circle of modules: src/ops/a -> src/ops/b -> src/ops/c -> src/ops/a",
        "    src/ops/a.c:3: ops/b.h",
        "    src/ops/b.h:1: c.h",
        "    src/ops/c.c:1: ops/a.h",
    ]


def test_a_circle_of_folders_is_shown(check):
    files = {"src/store/pg/a.c": include("store/data/x.h")}
    assert check({**files, "src/store/data/a.c": include("store/pg/x.h")})[1:] == [
        "a circle of folders: src/store/data -> src/store/pg -> src/store/data",
        "    src/store/data/a.c:1: store/pg/x.h",
        "    src/store/pg/a.c:1: store/data/x.h",
    ]
