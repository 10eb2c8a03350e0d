// Draws the OpenAPI document of this process.

const api = await (await fetch("console/api/openapi.json")).json();

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat(Infinity).filter(Boolean));
  return made;
}

function resolve(node) {
  const [, , kind, name] = node.$ref?.split("/") ?? [];
  return name ? resolve(api.components[kind][name]) : node;
}

function table(rows) {
  return rows.length > 0 && element("table", {}, rows.map(([name, type, about]) =>
    element("tr", {}, element("th", {}, name), element("td", {}, type, element("small", {}, about)))));
}

function typeOf(schema) {
  const name = schema.$ref?.split("/").pop();
  const choices = schema.oneOf ?? schema.allOf;
  const values = schema.additionalProperties;
  const field = ([key, each]) =>
    [schema.required?.includes(key) ? key : `${key}?`, typeOf(each), each.description];
  return [
    name ? element("a", {href: `#${name}`}, name)
      : choices ? choices.map((each, n) => [n > 0 && " or ", typeOf(each)])
      : schema.items ? ["list of ", typeOf(schema.items)]
      : schema.properties ? table(Object.entries(schema.properties).map(field))
      : values instanceof Object ? ["map to ", typeOf(values)]
      : schema.enum?.join(" | ") ?? schema.type,
    "minimum" in schema && "maximum" in schema && ` from ${schema.minimum} to ${schema.maximum}`,
    schema.nullable && " or null",
    "default" in schema && `, ${schema.default} unless given`,
  ];
}

const contentOf = ({content = {}}) => Object.entries(content).map(([type, {schema}]) =>
  type.endsWith("json") ? typeOf(schema) : type);

const part = (title, body) => body && [element("h3", {}, title), body];

function entry(id, title, about, ...body) {
  const summary = element("summary", {}, element("code", {}, title), element("small", {}, about));
  return element("details", {id}, summary, body);
}

function routeOf(path, method, route) {
  const parameters = (route.parameters ?? []).map(resolve).map((each) =>
    [each.required ? each.name : `${each.name}?`, [typeOf(each.schema), ` in the ${each.in}`], each.description]);
  const answers = Object.entries(route.responses).map(([status, each]) =>
    [status === "default" ? "error" : status, contentOf(resolve(each)), resolve(each).description]);
  return entry(route.operationId, `${method.toUpperCase()} ${path}`, route.summary,
    element("p", {}, route.description, " Clients call it ", element("code", {}, route.operationId), "."),
    part("Parameters", table(parameters)),
    part("Body", route.requestBody && element("p", {}, contentOf(resolve(route.requestBody)))),
    part("Answers", table(answers)));
}

const byName = ([a], [b]) => a.localeCompare(b);
document.querySelector("#about").textContent = `Version ${api.info.version}. ${api.info.description}`;
document.querySelector("#routes").append(...Object.entries(api.paths).sort(byName).flatMap(
  ([path, methods]) => Object.entries(methods).map(([method, route]) => routeOf(path, method, route))));
document.querySelector("#types").append(...Object.entries(api.components.schemas).sort(byName).map(
  ([name, schema]) => entry(name, name, schema.description, element("div", {}, typeOf(schema)))));

document.querySelector("#search").addEventListener("input", ({target}) => {
  for (const each of document.querySelectorAll("details"))
    each.hidden = !`${each.id} ${each.firstChild.textContent}`.toLowerCase().includes(target.value.toLowerCase());
});

function openLinked() {
  const linked = document.getElementById(location.hash.slice(1));
  if (linked) Object.assign(linked, {open: true, hidden: false}).scrollIntoView();
}
addEventListener("hashchange", openLinked);
openLinked();
