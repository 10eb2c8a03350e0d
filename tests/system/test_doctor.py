"""`feedctl doctor` finds each fault of a set-up, and no other."""

import json

from harness import eventually


def complaints(stack, **env):
    """Every test stack allows a reset, so that warning is checked here and left out."""
    result = stack.feedctl("doctor", "--json", env=env, check=False)
    findings = json.loads(result.stdout)["findings"]
    assert all(bool(each["fix"]) == (each["verdict"] != "ok") for each in findings)
    found = {(each["part"], each["check"]): each["verdict"] for each in findings if each["fix"]}
    assert result.returncode == ("failure" in found.values())
    assert found.pop(("feedd", "reset")) == "warning"
    return found


def alter(stack, server, name, value):
    stack.sql(server, f"ALTER SYSTEM SET {name} = {value}")
    stack.sql(server, "SELECT pg_reload_conf()")
    eventually(lambda: stack.sql(server, f"SHOW {name}") == [(value,)])


def test_each_fault_of_the_servers_is_found(new_stack):
    stack = new_stack()
    assert complaints(stack) == {}
    [left] = stack.redis().keys()
    assert left.endswith(b":openings") and stack.redis().ttl(left) > 0

    alter(stack, "pg0", "fsync", "off")
    alter(stack, "pg1", "full_page_writes", "off")
    stack.add_pg("pg1")
    stack.sql("pg0", "ALTER ROLE postgres SET default_transaction_isolation = serializable")
    stack.sql("pg0", "UPDATE clock SET last_id = id_at(now_ms() + 3600000)")
    stack.redis().config_set("maxmemory-policy", "noeviction", "maxmemory", 0)
    stack.stop("worker0", "api0", "nats0")
    with stack.redis_rules("-@scripting"):
        found = complaints(stack)
        text = stack.feedctl("doctor", check=False).stdout
    found.pop(("pg1", "ids"), None)  # which follow those of the other server
    assert found == {
        ("pg0", "fsync"): "failure",
        ("pg0", "isolation"): "warning",
        ("pg0", "ids"): "warning",
        ("pg1", "full_page_writes"): "warning",
        ("pg1", "standby"): "warning",
        ("Redis", "eviction"): "failure",
        ("Redis", "maxmemory"): "warning",
        ("Redis", "rights"): "failure",
        ("NATS", "connection"): "failure",
        ("feedd", "processes"): "warning",
    }
    assert "failure  pg0, fsync: off\n         Set fsync = on" in text


def test_each_fault_of_the_settings_is_found(new_stack):
    stack = new_stack()
    assert complaints(stack, FEEDD_AUTH_JWT_SECRETS=stack.key) == {("tokens", "secrets"): "failure"}
    assert complaints(stack, FEEDD_FANOUT_THRESHOLD="77") == {("feedd", "live settings"): "warning"}
    not_keys = {
        "FEEDD_AUTH_JWKS_URL": f"http://127.0.0.1:{stack.port('api0-admin')}/healthz",
        "FEEDD_AUTH_JWT_ISSUER": "issuer",
        "FEEDD_AUTH_JWT_AUDIENCE": "feedd",
    }
    assert complaints(stack, **not_keys) == {("tokens", "jwks"): "failure"}

    second = stack.setting("servers.pg1")
    stack.sql("pg1", "CREATE ROLE stranger LOGIN")
    assert complaints(stack, FEEDD_SERVERS_PG1=f"{second} user=stranger") == {
        ("pg1", "rights"): "failure",
        ("pg1", "rights to move"): "warning",
    }
    stack.sql("pg1", "CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0")
    assert complaints(stack, FEEDD_SERVERS_PG1=f"{second} dbname=latin") == {
        ("pg1", "encoding"): "failure",
        ("pg1", "schema"): "failure",
    }
    assert complaints(stack, FEEDD_SERVERS_PG0=second) == {("feedd", "shard map"): "failure"}
    with stack.stopped("pg1", "redis0"):
        down = {("pg1", "connection"): "failure", ("Redis", "connection"): "failure"}
        assert complaints(stack) == down


def test_the_store_of_files_and_vips_are_tried(social_stack, tmp_path):
    def files(**env):
        result = social_stack.feedctl("doctor", "--json", env=env, check=False)
        found = [each for each in json.loads(result.stdout)["findings"] if each["part"] == "files"]
        return {each["check"]: each["fix"] and " ".join(each.values()) for each in found}

    assert files() == {"vips": None, "store": None, "owner": None}
    assert not list(social_stack.files.glob("probes/*"))
    found = files(FEEDD_FILES_STORE=str(tmp_path / "unmounted"), PATH=str(tmp_path))
    assert "failure cannot write" in found["store"] and "files.store" in found["store"]
    assert "warning cannot run" in found["vips"] and "libvips-tools" in found["vips"]
    assert not list(tmp_path.iterdir())
    assert "one pixel" in files(FEEDD_FILES_PICTURE_TIME="1ms")["vips"]
