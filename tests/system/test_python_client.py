"""The Python client, packed and installed outside the checkout."""

import re
import shutil
import sys
from urllib.parse import urlencode

from harness import ROOT, eventually, run
from harness.receiver import SECRETS, Receiver
from harness.stack import PARTS

CLIENT = ROOT / "clients/python"


def sync_two_folders(python, place, env):
    here, there = folders = place / "here", place / "there"

    def sync(*order):
        for folder in order:
            run(python, CLIENT / "examples/sync_folder.py", folder, env=env)
        first, second = (
            {str(path.relative_to(each)): path.read_text() for path in each.rglob("*.txt")}
            for each in folders
        )
        assert first == second
        return first

    (here / "docs").mkdir(parents=True), there.mkdir()
    for name in "docs/Zoë.txt", "gone.txt", "kept.txt":
        (here / name).write_text("first")
    assert len(sync(here, there)) == 3
    for folder in folders:
        (folder / "docs/Zoë.txt").write_text(folder.name)
    (there / "gone.txt").unlink(), (there / "kept.txt").unlink()
    (here / "kept.txt").write_text("changed")
    found = sync(here, there, here)
    assert (found.pop("docs/Zoë.txt"), found.pop("kept.txt")) == ("here", "changed")
    assert [("conflict" in name, text) for name, text in found.items()] == [(True, "there")]


def test_it_works_as_installed(new_stack, tmp_path):
    source = shutil.copytree(CLIENT, tmp_path / "source")
    run(sys.executable, "-m", "build", "--no-isolation", "--wheel", "--outdir", tmp_path, source)
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", tmp_path / "env")
    python = tmp_path / "env/bin/python"
    run(python, "-m", "pip", "install", "--no-index", *tmp_path.glob("*.whl"))
    shutil.rmtree(source)
    app = shutil.copytree(CLIENT / "tests", tmp_path / "app")
    example = re.findall(r"^```python\n(.*?)^```", (CLIENT / "README.md").read_text(), re.M | re.S)
    (app / "example.py").write_text(example[0])

    with Receiver() as receiver:
        webhook = {"webhook.url": receiver.url, "webhook.secret": SECRETS[0]}
        stack = new_stack(webhook | PARTS | {"events.types": "post.created"}, pg=1)
        env = {**stack.env, "JWT_SECRET": stack.setting("auth.jwt_secrets"), "no_proxy": "*"}
        printed = run(python, "example.py", cwd=app, env=env).stdout
        assert printed.splitlines() == re.findall(r"# → (.*)", example[0])
        sent = eventually(lambda: receiver.requests)[0]
        env |= {"WEBHOOK_SECRET": SECRETS[0], "WEBHOOK_BODY": sent["body"]}
        env["WEBHOOK_HEADERS"] = urlencode(sent["headers"])
        run(python, "-m", "pytest", "-q", cwd=app, env=env)
        sync_two_folders(python, tmp_path, env | {"FEEDD_TOKEN": stack.token("ann", "files")})
    assert list(tmp_path.glob("env/lib/*/site-packages/feedd/py.typed"))
