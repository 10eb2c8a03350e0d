"""Holds answers against the API's own description."""

import functools
import json
import re
from pathlib import Path
from typing import Any

import httpx
import jsonschema

SOURCES = sorted(Path(__file__).resolve().parents[3].glob("src/*/openapi.json"))


def strict(node: Any) -> Any:
    """As JSON Schema, in which an object has no fields but those that it describes."""
    if isinstance(node, list):
        return [strict(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: strict(value) for key, value in node.items()}
    if node.get("nullable") is True and "allOf" in node:
        node = {"anyOf": [*node["allOf"], {"type": "null"}]}
    elif node.get("nullable") is True:
        node["type"] = [node["type"], "null"]
    if node.get("type") == "object" and "properties" in node:
        node["additionalProperties"] = False
    return node


def merged(first: Any, second: Any) -> Any:
    """Each part describes its own routes, and no two the same thing."""
    both = {key: merged(first[key], second[key]) for key in first.keys() & second.keys()}
    return first | second | both


DOCUMENT = functools.reduce(merged, (json.loads(source.read_text()) for source in SOURCES))
STRICT = strict(DOCUMENT)
PATTERNS = {path: re.compile(re.sub(r"\{\w+\}", "[^/]+", path)) for path in DOCUMENT["paths"]}

_shapes_checked: set[object] = set()


def resolve(node: dict[str, Any]) -> Any:
    if "$ref" not in node:
        return node
    _, _, kind, name = node["$ref"].split("/")
    return STRICT["components"][kind][name]


def shape_of(value: Any) -> object:
    if isinstance(value, dict):
        return frozenset((key, shape_of(item)) for key, item in value.items() if key != "data")
    return frozenset(map(shape_of, value)) if isinstance(value, list) else type(value)


def check(response: httpx.Response) -> None:
    """Validation is slow, so each shape of answer is validated once."""
    request, status = response.request, response.status_code
    sent = request.url.raw_path.decode().partition("?")[0]
    path = next((path for path, pattern in PATTERNS.items() if pattern.fullmatch(sent)), None)
    operation = STRICT["paths"].get(path, {}).get(request.method.lower())
    if operation is None or "x-request-id" not in response.headers:  # not feedd's own answer
        return
    answers = operation["responses"]
    assert status >= 400 or str(status) in answers, f"{request.method} {path} gave {status}"
    content = resolve(answers.get(str(status), answers["default"])).get("content", {None: {}})
    kind = response.headers.get("content-type")
    if "*/*" in content:
        return
    assert kind in content, f"{request.method} {path} gave {status} as {kind}"
    if kind in ("application/json", "application/problem+json"):
        body = response.json()
        shape = request.method, path, status, status >= 400 and body["code"], shape_of(body)
        if shape not in _shapes_checked:
            schema = {**content[kind]["schema"], "components": STRICT["components"]}
            jsonschema.Draft202012Validator(schema).validate(body)
            _shapes_checked.add(shape)
