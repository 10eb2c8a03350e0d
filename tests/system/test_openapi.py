"""/openapi.json. The client in harness/ also holds every answer of every test against it."""

import json
import re
from pathlib import Path

import httpx
import jsonschema
import pytest

from harness import expect, openapi
from harness.routes import ROUTES, is_the_apps

STANDARD = Path("/usr/share/openapi-specification/schemas/v3.0/schema.json")
OPERATIONS = {
    (method.upper(), re.sub(r"\{\w+\}", "{}", path[1:])): operation
    for path, methods in openapi.DOCUMENT["paths"].items()
    for method, operation in methods.items()
}


def test_it_is_served_without_a_token_and_is_valid(social_stack):
    stack = social_stack
    served = expect(stack.client(None).get("/openapi.json"), 200)
    assert served == openapi.DOCUMENT
    jsonschema.validate(served, json.loads(STANDARD.read_text()))
    for reference in re.findall(r'"\$ref": "([^"]+)"', json.dumps(served)):
        assert openapi.resolve({"$ref": reference})
    assert stack.feedctl("--version").stdout.split()[1] == served["info"]["version"]


def test_it_has_every_route_with_its_parameters():
    routes = {(route.method, route.pattern): route for route in ROUTES if "PORT_API" in route.ports}
    assert OPERATIONS.keys() == routes.keys()
    for key, route in routes.items():
        described = map(openapi.resolve, OPERATIONS[key].get("parameters", []))
        in_query = {parameter["name"] for parameter in described if parameter["in"] == "query"}
        assert in_query == route.parameters - ({"user"} if is_the_apps(route) else set()), route


@pytest.mark.parametrize(
    "status, body",
    [
        (200, {"posts": [], "next": None}),
        (200, {"posts": [], "next": None, "newer": "", "more": 1}),
        (200, {"posts": [{"id": 1}], "next": None, "newer": ""}),
        (201, {"posts": [], "next": None, "newer": ""}),
    ],
)
def test_the_check_refuses_an_answer_that_is_not_described(status, body):
    request = httpx.Request("GET", "http://127.0.0.1/feed")
    response = httpx.Response(status, json=body, headers={"x-request-id": "1"}, request=request)
    with pytest.raises((AssertionError, jsonschema.ValidationError)):
        openapi.check(response)
