import { createHmac } from "node:crypto";
import { test } from "node:test";
import { Feedd, FeeddError, upload } from "feedd";
import { mintToken, verifyWebhook, WebhookError } from "feedd/server";
import { Webhook } from "standardwebhooks";
import { all, app, assert, becomes, newUser, secret, sleep, texts, url } from "./setup.js";

test("each route has its method", async () => {
  const { paths } = await app.getOpenApi();
  const answering = Object.values(paths)
    .flatMap(Object.values)
    .filter(({ responses }) => Object.keys(responses).some((status) => status[0] === "2"));
  assert(answering.length > 100);
  for (const { operationId } of answering) assert.equal(typeof app[operationId], "function");
});

test("a list is a page, its pages or all its items, and names stay text", async () => {
  const [ada, ben] = [newUser(), newUser()];
  const { newer } = await ada.getFeed();
  for (const text of "abcde") await ada.createPost({ text, key: `${text}?&#` });
  assert.deepEqual(texts((await ada.getFeed({ limit: 2 })).posts), ["e", "d"]);
  assert.equal(texts(await all(ada.getFeed({ limit: 2, since: newer }))).join(""), "edcba");
  assert.equal((await all(ada.getFeed({ limit: 2 }).pages())).length, 3);
  await ben.likeByKey({ userId: ada.id, key: "c?&#" });
  assert((await ben.getPostByKey({ userId: ada.id, key: "c?&#", with: ["liked", "vote"] })).liked);
  const { users } = await app.getUsers({ id: [ada.id, ben.id] });
  assert.deepEqual(
    users.map(({ id }) => id),
    [ada.id, ben.id],
  );
  assert.match(await (await app.exportUser({ userId: ada.id })).text(), /"text":"a"/);
  await assert.rejects(ada.unfollow({ userId: ".." }), /cannot be part of a path/);
  await assert.rejects(ada.getFeed({ limt: 1 }), /does not take limt/);
  await assert.rejects(ada.eraseUser({ userId: ben.id }), /not for a user/);
  assert.throws(() => app.asUser(undefined), /would act as the app/);
});

test("an error has its code and cause", async () => {
  const error = await newUser()
    .getFeed({ limit: 0 })
    .catch((thrown) => thrown);
  assert(error instanceof FeeddError && error.requestId && !error.isPassing);
  assert.deepEqual([error.status, error.code], [400, "invalid_request"]);
  assert.match(error.message, /limit/);
});

test("a post whose answer is lost is made once, and Retry-After is kept to", async () => {
  const { id } = newUser();
  const times = [];
  async function flaky(...request) {
    if (times.push(Date.now()) === 2) {
      return new Response("", { status: 429, headers: { "Retry-After": "1" } });
    }
    const response = await fetch(...request);
    if (times.length === 1) throw new TypeError("the connection was lost");
    return response;
  }
  const token = mintToken(secret, { user: id });
  await new Feedd({ url, token, fetch: flaky }).createPost({ text: "once" });
  assert(times.length === 3 && times[2] - times[1] >= 1000);
  assert.deepEqual(texts(await all(app.getUserPosts({ userId: id }))), ["once"]);

  const dead = new Feedd({ url, token, retries: 1, fetch: () => Promise.reject(times.push(0)) });
  await assert.rejects(dead.getFeed(), { code: "unreachable", isPassing: true });
  assert.equal(times.length, 5);
  await assert.rejects(dead.getFeed({}, { signal: AbortSignal.abort() }), { name: "AbortError" });
});

test("calls share one fresh token, and a bad one is not tried for ever", async () => {
  const lives = [-100, 100];
  const token = async () => mintToken(secret, { user: "u", seconds: lives.shift() });
  const feedd = new Feedd({ url, token });
  await Promise.all([feedd.getFeed(), feedd.getMutes(), feedd.getBlocks()]);
  assert.deepEqual(lives, []);
  await assert.rejects(new Feedd({ url, token: () => "bad" }).getFeed(), { code: "unauthorized" });
});

test("a token that never comes fails the call, and the next one asks again", async () => {
  const tokens = [new Promise(() => {}), mintToken(secret, { user: "u" })];
  const feedd = new Feedd({ url, token: () => tokens.shift(), timeoutMs: 3000, retries: 0 });
  await assert.rejects(feedd.getFeed(), /cannot get a token/);
  await feedd.getFeed();
});

test("a webhook is checked as the scheme's own library signs it", () => {
  const key = `whsec_${createHmac("sha256", "").digest("base64")}`;
  const body = '{"type":"é"}';
  const headersAt = (ms) => ({
    "webhook-id": "1",
    "webhook-timestamp": String(Math.floor(ms / 1000)),
    "Webhook-Signature": `v1,other ${new Webhook(key).sign("1", new Date(ms), body)}`,
  });
  assert.deepEqual(verifyWebhook(key, Buffer.from(body), headersAt(Date.now())), { type: "é" });
  assert.throws(() => verifyWebhook(key, `${body} `, headersAt(Date.now())), WebhookError);
  assert.throws(() => verifyWebhook(key, body, headersAt(Date.now() - 400_000)), /five minutes/);
  assert.throws(() => verifyWebhook(key, body, {}), WebhookError);
});

test("an upload resumes with what is missing, and a link has its count", async () => {
  const { id } = newUser();
  const blob = new Blob(["a", "b", "c", "d", "e"].map((letter) => letter.repeat(1 << 20)));
  let [puts, most] = [0, 3];
  const limited = (address, init) =>
    init.method === "PUT" && puts++ >= most
      ? sleep(500).then(() => Promise.reject("cut"))
      : fetch(address, init);
  const feedd = new Feedd({ ...app.options, fetch: limited, retries: 0 }).asUser(id);
  await assert.rejects(upload(feedd, blob, { path: "a" }), { code: "unreachable" });
  await becomes(async () => (await feedd.getFiles()).used, 3 << 20);

  [puts, most] = [0, Infinity];
  const progress = [];
  const onProgress = (sent) => progress.push(sent >> 20);
  const file = await upload(feedd, blob, { path: "a", onProgress });
  assert.deepEqual([puts, progress], [2, [3, 4, 5]]);
  assert.equal(await (await fetch(feedd.urlOf(file.url))).text(), await blob.text());

  const { code } = await feedd.createLink({ url: "https://far.example" });
  await fetch(feedd.urlOf(`/l/${code}`), { redirect: "manual" });
  await becomes(async () => (await all(feedd.getLinks())).map((link) => link.clicks), [1]);
});
