/**
 * The back end: it serves the site, and signs tokens. Anyone may sign in as any demo user, so it
 * listens on loopback only. A real app checks its own session here instead.
 */
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { mintToken } from "feedd/server";
import { people } from "./demo.js";

const { FEEDD_URL: url, JWT_SECRET: secret, PORT: port } = process.env;
if (!url || !secret || !port) throw new Error("set FEEDD_URL, JWT_SECRET and PORT");

const scopes = ["read", "post", "graph", "react", "message", "files", "links"];
const files = new Map([
  ["/", ["index.html", "text/html; charset=utf-8"]],
  ["/main.js", ["dist/main.js", "text/javascript"]],
  ["/main.css", ["dist/main.css", "text/css"]],
]);

createServer(async (request, response) => {
  const [path, query] = (request.url ?? "").split("?");
  const [file, type] = files.get(path) ?? [];
  const user = new URLSearchParams(query).get("user") ?? "";
  if (request.headers.host !== `127.0.0.1:${port}`) {
    // Another site can point a name of its own at this address.
    response.writeHead(421).end(`Open http://127.0.0.1:${port}`);
  } else if (request.method === "POST" && path === "/session" && Object.hasOwn(people, user)) {
    const token = mintToken(secret, { user, scopes, seconds: 900 });
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify({ url, token }));
  } else if (file) {
    const policy = `default-src 'self' ${url} data:; frame-ancestors 'none'`;
    response.writeHead(200, { "content-type": type, "content-security-policy": policy });
    response.end(await readFile(new URL(file, import.meta.url)));
  } else {
    response.writeHead(404).end();
  }
}).listen(Number(port), "127.0.0.1");
