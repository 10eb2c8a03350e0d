"""Both programs check their settings before they do anything."""

import pytest

from harness import BUILD, run

PROGRAMS = {
    "feedd": [BUILD / "src/app/feedd", "all"],
    "feedctl": [BUILD / "tools/feedctl/feedctl", "migrate"],
}


@pytest.mark.parametrize("program", PROGRAMS)
def test_every_mistake_is_named_with_its_line_and_no_secret(program, tmp_path):
    config = tmp_path / "feedd.ini"
    lines = [
        "[auth]",
        "server_keys = sesame",
        "[servers]",
        "pg0 = password=open sesame",
        "[fanout]",
        "treshold = 5",
        "[timeline]",
        "idle = 60",
    ]
    config.write_text("\n".join(lines))
    result = run(*PROGRAMS[program], "--config", config, check=False)
    assert result.returncode != 0
    assert f"{config}:2: auth.server_keys: key 1 has 6 bytes" in result.stderr
    assert f"{config}:4: servers.pg0 is not a libpq connection string" in result.stderr
    assert f"{config}:6: unknown setting" in result.stderr
    assert f"{config}:8: timeline.idle" in result.stderr
    assert "sesame" not in result.stdout + result.stderr
