import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";
import { Feedd } from "feedd";
import { followEvents } from "feedd/server";
import { all, app, assert, becomes, liveFor, newUser, sleep, urls, watch } from "./setup.js";

const { STACK, STACK_DIR, ROUNDS } = process.env;
const stack = (...words) => promisify(execFile)(STACK, [...words, "--dir", STACK_DIR]);
const pick = (items) => items[Math.floor(Math.random() * items.length)];

/** Sends each request to either process, and can cut all that is under way. */
class Network {
  isDown = false;
  #requests = [];

  fetch = async (url, init) => {
    if (this.isDown) throw new TypeError("the network is down");
    const request = new AbortController();
    init.signal.addEventListener("abort", () => request.abort());
    this.#requests.push(request);
    return fetch(url.replace(urls[0], pick(urls)), { ...init, signal: request.signal });
  };

  cut() {
    for (const request of this.#requests.splice(0)) request.abort();
  }
}

const outline = ({ id, text, liked, counts, original }) => [
  id,
  text,
  liked,
  counts,
  original?.text,
];

test("through kills and cuts the store ends equal to a fresh walk, with no post twice", async (t) => {
  const network = new Network();
  const options = { fetch: (url, init) => fetch(url.replace(urls[0], pick(urls)), init) };
  const me = newUser();
  const authors = Array.from({ length: 4 }, () => {
    const { id } = newUser();
    return Object.assign(new Feedd({ ...app.options, ...options }).asUser(id), { id });
  });
  for (const { id } of authors) await me.follow({ userId: id });
  const root = await me.createPost({ text: "root" });
  const posts = [{ id: root.id }];
  const live = liveFor(me, { fetch: network.fetch });
  const view = live.feed("home", { limit: 10 });
  const doubled = [];
  const feed = watch(t, view, (state) => {
    const names = state.posts.map(({ id, key }) => key ?? id);
    if (new Set(names).size !== names.length) doubled.push(names);
  });
  const [thread, bell] = [watch(t, live.thread(root.id)), watch(t, live.bell())];

  const [friend] = authors;
  const { id: conversationId } = await me.startConversation({
    members: [authors[1].id, friend.id],
  });
  const chatView = live.conversation(conversationId);
  const chat = watch(t, chatView);
  const written = [];

  let serial = 0;
  const post = async (by, fields) => posts.push({ by, id: (await by.createPost(fields)).id });
  const acts = [
    (by) => post(by, { text: `${serial++}` }),
    (by, { id }) => post(by, { text: `${serial++}`, reply_to: id }),
    (by) => post(by, { text: `${serial++}`, reply_to: root.id }),
    (by, { id }) => post(by, { text: `${serial++}`, repost_of: id }),
    (by, { id }) => post(by, { repost_of: id }),
    (by, { id }) => by[pick(["like", "like", "unlike"])]({ postId: id }),
    (_, { by, id }) => by?.editPost({ postId: id, text: `${serial++}` }),
    (_, { by, id }) => by?.deletePost({ postId: id }),
    (_, { by, id }) => by && app.editPost({ postId: id, hidden: pick([true, false, false]) }),
    ({ id }) =>
      me[pick(["follow", "follow", "unfollow", "mute", "unmute", "unmute"])]({ userId: id }),
    (_, { id }) => live.like(id, pick([true, true, false])),
    () => live.publish({ text: `${serial++}` }),
    () => chatView.send({ text: `mine ${written.push(0)}` }),
    () => friend.sendMessage({ conversationId, text: `${serial++}` }),
    () => friend.deleteMessage({ conversationId, seq: pick([1, 2, 3, 4, 5, 6]) }),
    () => pick([view.showNew, view.loadMore])(),
  ];
  const pause = () => sleep(300 + 900 * Math.random());
  const faults = ["api0", "api1", "worker0", "redis0", "pg1"].map((name) => async () => {
    await stack("kill", name);
    await pause();
    await stack("start", name);
  });
  faults.push(async () => {
    network.isDown = true;
    network.cut();
    await pause();
    network.isDown = false;
  });

  for (let round = 0; round < Number(ROUNDS); round++) {
    let isOver = false;
    const underWay = [];
    const acting = (async () => {
      for (; !isOver; await sleep(70)) {
        const act = pick(acts)(pick(authors), pick(posts.slice(-12)));
        underWay.push(Promise.resolve(act).catch((error) => assert(error.code, error)));
      }
    })();
    for (const fault of faults.sort(() => Math.random() - 0.5)) {
      await fault();
      network.cut();
      await pause();
    }
    isOver = true;
    await acting;
    await Promise.all(underWay);

    const whole = async (each, state) => {
      while (state().hasMore && !state().error) await each.loadMore();
      return state();
    };
    await becomes(
      async () => {
        view.showNew();
        const { posts } = await whole(view, feed);
        live.lookAt(posts[0].id);
        return posts.map((each, n) => (n < 10 ? outline(each) : outline(each).slice(0, 2)));
      },
      async () =>
        (await all(me.getFeed({ with: ["liked"], limit: 100 }))).map((each, n) =>
          n < 10 ? outline(each) : outline(each).slice(0, 2),
        ),
    );
    await becomes(
      async () =>
        (await whole(live.thread(root.id), thread)).replies.map(({ id, post }) => [id, post?.text]),
      async () => (await all(me.getThread({ postId: root.id }))).map(({ id, text }) => [id, text]),
    );
    await becomes(
      async () =>
        (await whole(live.bell(), bell)).notifications.map(({ id, count }) => [id, count]),
      async () => (await all(me.getNotifications())).map(({ id, count }) => [id, count]),
    );
    await becomes(
      async () => [(await whole(chatView, chat)).messages, chat().unsent],
      async () => [await all(me.getMessages({ conversationId, after: 0 })), []],
    );
    const mine = chat().messages.filter(({ author }) => author === me.id);
    assert.deepEqual(
      mine.map(({ text }) => text),
      written.map((_, n) => `mine ${n + 1}`),
    );
  }
  assert.deepEqual(doubled, []);
  assert(posts.length > 10);

  const unheard = new Set(posts.map(({ id }) => id));
  for await (const { events } of followEvents(app)) {
    for (const { data } of events) unheard.delete(data.id);
    if (unheard.size === 0) break;
  }
});
