#!/usr/bin/python3
"""Writes the clients' types and routes from the OpenAPI document. With --check, only compares."""

import functools
import json
import keyword
import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
NOTICE = "Written by `tools/clients generate` from the OpenAPI document. Do not edit."
OF_THE_CLIENT = "user", "viewer", "access_token"  # set once, and not in each call
JSON = "application/json"

Node = dict[str, Any]


def merged(first: Node, second: Node) -> Node:
    both = {key: merged(first[key], second[key]) for key in first.keys() & second.keys()}
    return first | second | both


DOCUMENT: Node = functools.reduce(
    merged, (json.loads(path.read_text()) for path in sorted(ROOT.glob("src/*/openapi.json")))
)


def resolve(node: Node) -> Node:
    if "$ref" not in node:
        return node
    _, _, kind, name = node["$ref"].split("/")
    return resolve(DOCUMENT["components"][kind][name])


@dataclass
class Route:
    method: str
    path: str
    operation: Node

    @property
    def name(self) -> str:
        return str(self.operation["operationId"])

    def parameters(self, place: str) -> list[Node]:
        every = map(resolve, self.operation.get("parameters", []))
        return [each for each in every if each["in"] == place]

    @property
    def query(self) -> list[Node]:
        return [each for each in self.parameters("query") if each["name"] not in OF_THE_CLIENT]

    @property
    def takes_user(self) -> bool:
        return any(each["name"] == "user" for each in self.parameters("query"))

    @property
    def sends(self) -> Node:
        return dict(resolve(self.operation.get("requestBody", {})).get("content", {}))

    @property
    def gives(self) -> list[Node]:
        answers = self.operation["responses"].items()
        return [resolve(each).get("content", {}) for status, each in answers if status[0] == "2"]

    @property
    def is_raw(self) -> bool:
        return any(content and JSON not in content for content in self.gives)

    @property
    def items(self) -> str | None:
        """The member of a page that has its items: the last list among them."""
        if not any(each["name"] == "cursor" for each in self.query):
            return None
        members = resolve(self.gives[0][JSON]["schema"])["properties"]
        return str([name for name, each in members.items() if "items" in each][-1])


ROUTES = [
    Route(method.upper(), path, operation)
    for path, methods in DOCUMENT["paths"].items()
    for method, operation in methods.items()
    if any(status[0] == "2" for status in operation["responses"])
]


def typescript_types() -> str:
    tool = ROOT / "node_modules/.bin/openapi-typescript"
    options = ["--empty-objects-unknown", "--default-non-nullable=false"]
    return subprocess.check_output([tool, *options], input=json.dumps(DOCUMENT), text=True)


def typescript_routes() -> str:
    rows = []
    for route in ROUTES:
        facts = {
            "method": route.method,
            "path": route.path,
            "query": [each["name"] for each in route.query],
            "takesUser": route.takes_user,
            "sends": next(iter(route.sends), None),
            "isRaw": route.is_raw,
            "items": route.items,
        }
        row = ", ".join(f"{key}: {json.dumps(value)}" for key, value in facts.items() if value)
        rows.append(f"  /** {route.operation['summary']} */\n  {route.name}: {{ {row} }},\n")
    return f"// {NOTICE}\n\nexport const routes = {{\n{''.join(rows)}}} as const;\n"


def wrapped(start: str, parts: list[str], end: str, indent: str = "") -> str:
    line = f"{indent}{start}{', '.join(parts)}{end}\n"
    if len(line) <= 101:
        return line
    return f"{indent}{start}\n{''.join(f'{indent}    {p},{chr(10)}' for p in parts)}{indent}{end}\n"


class PythonTypes:
    """Names a schema's type, and collects the definitions that this needs."""

    SIMPLE = {"string": "str", "integer": "int", "boolean": "bool", "number": "float"}

    def __init__(self) -> None:
        self.definitions: dict[str, str] = {}

    def of(self, schema: Node, name: str) -> str:
        return self.required(schema, name) + (" | None" if schema.get("nullable") else "")

    def required(self, schema: Node, name: str) -> str:
        if "$ref" in schema:
            return self.of(resolve(schema), schema["$ref"].split("/")[-1])
        if choices := schema.get("oneOf", schema.get("allOf")):
            return " | ".join(self.of(each, f"{name}Object") for each in choices)
        if "enum" in schema:
            return self.literal([json.dumps(each) for each in schema["enum"]], name)
        if "items" in schema:
            return f"list[{self.of(schema['items'], name)}]"
        if "properties" in schema:
            return self.record(schema, name)
        if schema["type"] == "object":
            values = schema.get("additionalProperties")
            return f"dict[str, {self.of(values, name) if isinstance(values, dict) else 'Any'}]"
        return self.SIMPLE[schema["type"]]

    def literal(self, words: list[str], name: str) -> str:
        if len(short := f"Literal[{', '.join(words)}]") < 60:
            return short
        self.definitions[name] = wrapped(f"{name} = Literal[", words, "]")
        return name

    def record(self, schema: Node, name: str) -> str:
        if name in self.definitions:
            return name
        self.definitions[name] = ""
        members = {}
        for key, member in schema["properties"].items():
            kind = self.of(member, name + key.title().replace("_", ""))
            members[key] = kind if key in schema.get("required", []) else f"NotRequired[{kind}]"
        if any(map(keyword.iskeyword, members)):
            fields = [f'"{key}": {kind}' for key, kind in members.items()]
            self.definitions[name] = wrapped(f'{name} = TypedDict("{name}", {{', fields, "})")
        else:
            lines = "".join(f"    {key}: {kind}\n" for key, kind in members.items())
            self.definitions[name] = f"class {name}(TypedDict):\n{lines}"
        return name


def snake(name: str) -> str:
    name = re.sub("[A-Z]", lambda letter: f"_{letter[0].lower()}", name)
    return f"{name}_" if keyword.iskeyword(name) else name


def python_method(route: Route, types: PythonTypes, is_async: bool) -> str:
    in_path = [snake(name) for name in re.findall(r"\{(\w+)\}", route.path)]
    named, call = [], [f'"{route.method}"', f'"{re.sub(r"{[^}]+}", "{}", route.path)}"']
    call.append(f"[{', '.join(in_path)}]")

    def take(place: str, members: list[tuple[str, Node, bool]], owner: str) -> None:
        for name, schema, is_required in members:
            kind = types.of(schema, owner + name.title().replace("_", ""))
            optional = "" if is_required else " = None" if "None" in kind else " | None = None"
            named.append(f"{snake(name)}: {kind}{optional}")
        pairs = [f'"{name}": {snake(name)}' for name, _, _ in members]
        call.append(wrapped(f"{place}={{", pairs, "}", " " * 13).strip().replace("\n ", "\n"))

    if route.query:
        take("query", [(p["name"], p["schema"], bool(p.get("required"))) for p in route.query], "")
    if JSON in route.sends:
        body = resolve(route.sends[JSON]["schema"])
        if "properties" in body:
            fields = body["properties"].items()
            owner = route.sends[JSON]["schema"]["$ref"].split("/")[-1]
            take("json", [(k, v, k in body.get("required", [])) for k, v in fields], owner)
        else:
            named.append(f"values: {types.of(body, 'Choice')}")
            call.append("json=values")
    elif route.sends:
        named.append("content: bytes")
        call.append("content=content")
    if route.method == "POST":
        named.append("idempotency_key: str | None = None")
        call.append("idempotency_key=idempotency_key")
    call += ["takes_user=False"] * (not route.takes_user) + ["is_raw=True"] * route.is_raw

    answers = [types.of(each[JSON]["schema"], "") if each else "None" for each in route.gives
               if not route.is_raw]
    result = "httpx.Response" if route.is_raw else " | ".join(dict.fromkeys(answers))
    arguments = ["self", *(f"{name}: str" for name in in_path), *["*"] * bool(named), *named]
    start = f"{'async ' * is_async}def {snake(route.name)}("
    summary = textwrap.fill(f'"""{route.operation["summary"]}."""', 92).replace("\n", "\n        ")
    sent = f"{'await ' * is_async}self._send(call)"
    return (
        wrapped(start, arguments, f") -> {result}:", "    ")
        + f"        {summary}\n"
        + wrapped("call = Call(", call, ")", "        ")
        + f"        {sent if result == 'None' else f'return cast({result}, {sent})'}\n"
    )


def python_files() -> dict[str, str]:
    types, files = PythonTypes(), {}
    for module, name in ("routes", "Routes"), ("async_routes", "AsyncRoutes"):
        is_async = module != "routes"
        methods = "\n".join(python_method(route, types, is_async) for route in ROUTES)
        used = sorted(name for name in types.definitions if re.search(rf"[ \[]{name}\b", methods))
        files[module] = (
            "from abc import ABC, abstractmethod\nfrom typing import Any, Literal, cast\n\n"
            "import httpx\n\nfrom ..calls import Call\n"
            + wrapped("from .types import (", used, ")")
            + f"\n\nclass {name}(ABC):\n    @abstractmethod\n"
            f"    {'async ' * is_async}def _send(self, call: Call) -> Any:\n"
            f'        """Gives the body of the answer."""\n\n{methods}'
        )
    types.of({"$ref": "#/components/schemas/Problem"}, "")
    files["types"] = (
        "from __future__ import annotations\n\n"
        "from typing import Any, Literal, NotRequired, TypedDict\n\n\n"
        + "\n\n".join(types.definitions.values())
    )
    return {module: f'"""{NOTICE}"""\n\n{text}' for module, text in files.items()}


def main() -> None:
    files = {
        "typescript/src/generated/schema.ts": typescript_types(),
        "typescript/src/generated/routes.ts": typescript_routes(),
        **{f"python/feedd/generated/{name}.py": text for name, text in python_files().items()},
    }
    for name, text in files.items():
        path = ROOT / "clients" / name
        if path.exists() and path.read_text() == text:
            continue
        if sys.argv[1:] == ["--check"]:
            sys.exit(f"clients/{name} is stale; run tools/clients generate")
        path.write_text(text)


if __name__ == "__main__":
    main()
