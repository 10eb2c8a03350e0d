"""The TypeScript client, packed and installed outside the checkout. Its own tests are in Node."""

import json
import shutil

import pytest

from harness import ROOT, run
from harness.receiver import library_folder

CLIENT = ROOT / "clients/typescript"
TOOLS = ROOT / "node_modules/.bin"


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    folder = library_folder(tmp_path_factory.mktemp("app"))
    run(ROOT / "tools/clients", timeout=600)
    packed = run("npm", "pack", "--json", "--pack-destination", folder, cwd=CLIENT).stdout
    archive = folder / json.loads(packed)[0]["filename"]
    run("npm", "install", "--offline", "--no-audit", "--no-fund", archive, cwd=folder)
    shutil.copytree(CLIENT / "test", folder, dirs_exist_ok=True)
    return folder


def run_tests(app, stack, name, **variables):
    secret = stack.setting("auth.jwt_secrets")
    env = {**stack.env, "JWT_SECRET": secret, **variables}
    output = run("node", "--test-reporter=tap", f"{name}.test.js", cwd=app, env=env, timeout=3000)
    assert "# fail 0\n" in output.stdout and "# pass 0\n" not in output.stdout


@pytest.mark.parametrize("name", ["calls", "live"])
def test_it_works_as_installed(app, social_stack, name):
    run_tests(app, social_stack, name)


@pytest.mark.parametrize("rounds", [1, pytest.param(20, marks=pytest.mark.long)])
def test_the_store_outlasts_faults(app, new_stack, rounds):
    stack = new_stack({"events.types": "post.created", "messages.enabled": "true"}, api=2)
    tool = {"STACK": str(ROOT / "tools/stack"), "STACK_DIR": str(stack.dir)}
    run_tests(app, stack, "faults", ROUNDS=str(rounds), **tool)


def test_its_types_catch_mistakes_and_no_secret_can_be_bundled(app):
    options = "--strict --noEmit --skipLibCheck --module nodenext --target es2022".split()
    run(TOOLS / "tsc", *options, "types.ts", cwd=app)
    bundle = [TOOLS / "esbuild", "--bundle", "--format=esm"]
    for_browsers = run(*bundle, input='export * from "feedd"', cwd=app).stdout
    assert "Idempotency-Key" in for_browsers and "HS256" not in for_browsers
    refused = run(*bundle, input='export * from "feedd/server"', cwd=app, check=False)
    assert 'Could not resolve "feedd/server"' in refused.stderr
