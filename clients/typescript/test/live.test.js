import { describe, test } from "node:test";
import { all, app, assert, becomes, liveFor, newName, newUser, texts, watch } from "./setup.js";

async function readerOf(author) {
  const reader = newUser();
  await reader.follow({ userId: author.id });
  return reader;
}

describe("live state", { concurrency: true }, () => {
  for (const streams of [true, false]) {
    test(`new posts wait, and edits and deletions apply; streams: ${streams}`, async (t) => {
      const author = newUser();
      const whole = async (...request) => {
        const response = await fetch(...request);
        const text = await response.text();
        return Object.defineProperty(new Response(text || null, response), "body", {});
      };
      const live = liveFor(await readerOf(author), { streams, fetch: streams ? fetch : whole });
      const { id: postId } = await author.createPost({ text: "a" });
      const feed = watch(t, live.feed());
      await becomes(() => texts(feed().posts), ["a"]);
      for (const text of "bcd") await author.createPost({ text });
      await author.editPost({ postId, text: "A" });
      await becomes(() => [feed().newCount, texts(feed().posts)], [3, ["A"]]);
      live.feed().showNew();
      assert.deepEqual([feed().newCount, texts(feed().posts).join("")], [0, "dcbA"]);
      await author.deletePost({ postId });
      await becomes(() => texts(feed().posts).join(""), "dcb");
    });
  }

  test("a feed, a thread and the bell share one stream and one copy of a post", async (t) => {
    const [me, fan] = [newUser(), newUser()];
    const open = new Set();
    const counting = (url, init) => {
      if (url.includes("/stream")) open.add(init.signal);
      return fetch(url, init);
    };
    const live = liveFor(me, { fetch: counting });
    await app.setStanding({ userId: me.id, data: { name: "Me" } });
    const { id: postId } = await me.createPost({ text: "root" });
    const views = [live.feed(), live.thread(postId), live.bell(), live.badge()];
    const [feed, thread, bell, badge] = views.map((view) => watch(t, view));
    await becomes(() => thread().focus?.post.profile.data.name, "Me");
    await fan.like({ postId });
    const reply = await fan.createPost({ text: "reply", reply_to: postId });
    await becomes(() => [badge().unseen, bell().unseen, thread().replies.length], [2, 2, 1]);
    await becomes(() => [feed().posts[0].counts.likes, feed().posts[0].counts.replies], [1, 1]);
    assert.equal(feed().posts[0], thread().focus.post);
    assert.equal(feed().posts[0], bell().notifications.find(({ type }) => type === "like").post);
    assert.equal([...open].filter((signal) => !signal.aborted).length, 1);

    await live.bell().markSeen();
    await becomes(() => badge().unseen, 0);
    const sent = live.publish({ text: "answer", reply_to: reply.id });
    const outline = () => thread().replies.map(({ depth, post }) => `${depth} ${post?.text}`);
    assert.deepEqual(outline(), ["1 reply", "2 answer"]);
    await sent;
    await fan.deletePost({ postId: reply.id });
    await becomes(outline, ["1 undefined", "2 answer"]);
  });

  test("what the user does shows at once, once, and never flickers", async (t) => {
    const author = newUser();
    const reader = await readerOf(author);
    const live = liveFor(reader);
    const { id } = await author.createPost({ text: "poll", poll: { options: ["a", "b"] } });
    const seen = [];
    const feed = watch(t, live.feed(), ({ posts }) => seen.push(posts));
    await becomes(() => feed().posts.length, 1);
    const done = [
      live.like(id),
      live.like(id, false),
      live.like(id),
      live.vote(id, 1),
      live.react(id, "wow"),
      live.bookmark(id),
      live.repost(id),
      live.publish({ text: "mine" }),
    ];
    const [draft, post] = feed().posts;
    const counts = { likes: 1, replies: 0, reposts: 1, reactions: { wow: 1 } };
    assert.deepEqual([draft.pending, post.counts, post.poll.votes], [true, counts, [0, 1]]);
    seen.length = 0;
    await Promise.all(done);
    await newUser().createPost({ reply_to: id, text: "later" });
    await becomes(() => feed().posts.at(-1).counts, { ...counts, replies: 1 });
    for (const posts of seen) {
      assert.equal(texts(posts).filter((text) => text === "mine").length, 1);
      assert.deepEqual({ ...posts.at(-1).counts, replies: 0 }, counts);
    }
    await live.repost(id, false);
    assert.deepEqual(texts(await all(reader.getFeed())), ["mine", "poll"]);
  });

  test("what is refused is taken back", async (t) => {
    const author = newUser();
    const reader = await readerOf(author);
    const { id } = await author.createPost({ text: "a" });
    const refusing = (url, init) =>
      fetch(url, init.method === "GET" ? init : { ...init, headers: { Authorization: "none" } });
    const live = liveFor(reader, { fetch: refusing });
    const [feed, person] = [watch(t, live.feed()), watch(t, live.person(author.id))];
    const state = () => [
      feed().posts.map(({ text, liked, counts }) => [text, liked, counts.likes, counts.reposts]),
      person().relationship.following,
      person().profile?.followers,
    ];
    const before = [[["a", false, 0, 0]], true, 1];
    await becomes(state, before);
    for (const act of [
      () => live.like(id),
      () => live.repost(id),
      () => live.edit(id, { text: "b" }),
      () => live.delete(id),
      () => live.publish({ text: "c" }),
      () => live.person(author.id).follow(false),
    ]) {
      const done = act();
      assert.notDeepEqual(state(), before);
      await assert.rejects(done, { code: "unauthorized" });
      assert.deepEqual(state(), before);
    }
  });

  test("a follow or a mute on another device reaches two feeds at once", async (t) => {
    const [author, reader, topic] = [newUser(), newUser(), newName()];
    await author.createPost({ text: "old", topics: [topic] });
    const live = liveFor(reader);
    const feeds = [watch(t, live.feed()), watch(t, live.feed({ topic }))];
    const shown = () => feeds.map((feed) => !feed().loading && texts(feed().posts).join());
    await becomes(shown, ["", "old"]);
    await reader.follow({ userId: author.id });
    await becomes(shown, ["old", "old"]);
    await reader.mute({ userId: author.id });
    await becomes(shown, ["", ""]);
  });

  test("a quote does not bring back what is muted, when it is watched, liked or opened", async (t) => {
    const [author, muted] = [newUser(), newUser()];
    const reader = await readerOf(author);
    await reader.mute({ userId: muted.id });
    const { id: repost_of } = await muted.createPost({ text: "unwanted" });
    const { id: postId } = await author.createPost({ text: "quote", repost_of });
    const live = liveFor(reader);
    const quoted = new Set();
    const feed = watch(t, live.feed(), ({ posts }) => quoted.add(posts[0]?.original?.text));
    await becomes(() => feed().posts.length, 1);
    await author.like({ postId });
    await becomes(() => feed().posts[0].counts.likes, 1);
    await live.like(postId);
    await muted.like({ postId });
    await becomes(() => feed().posts[0].counts.likes, 3);
    const profile = watch(t, live.feed({ postsOf: author.id }));
    await becomes(() => profile().posts.length, 1);
    const thread = watch(t, live.thread(postId));
    await becomes(() => thread().focus?.post.id, postId);
    assert.deepEqual([...quoted], [undefined]);
    await reader.unmute({ userId: muted.id });
    await becomes(() => feed().posts[0].original?.text, "unwanted");
  });

  test("in a long list, the counts stay current where the user looks", async (t) => {
    const me = newUser();
    await Promise.all(Array.from({ length: 130 }, () => me.createPost({ text: "a" })));
    const live = liveFor(me);
    const feed = watch(t, live.feed("home", { limit: 70 }));
    await becomes(() => feed().posts.length, 70);
    await live.feed("home", { limit: 70 }).loadMore();
    assert.deepEqual([feed().posts.length, feed().hasMore], [130, false]);
    const postId = feed().posts.at(-1).id;
    live.lookAt(postId);
    await newUser().like({ postId });
    await becomes(() => feed().posts.at(-1).counts.likes, 1);
  });

  test("a failed read loses nothing, and reading again does not make a list longer", async (t) => {
    const me = newUser();
    for (const text of "abcde") await me.createPost({ text });
    let isFailing = false;
    const failing = (url, init) =>
      isFailing && url.includes("/feed?") ? new Response("", { status: 500 }) : fetch(url, init);
    const live = liveFor(me, { fetch: failing });
    const view = live.feed("home", { limit: 2 });
    const feed = watch(t, view);
    const shown = () => [texts(feed().posts).join(""), feed().error?.status];
    await becomes(shown, ["ed", undefined]);
    isFailing = true;
    await live.publish({ text: "f" });
    await becomes(shown, ["fed", 500]);
    isFailing = false;
    await becomes(shown, ["fed", undefined]);
    await view.loadMore();
    assert.deepEqual(shown(), ["fedcb", undefined]);
  });

  test("messages wait in an outbox that outlasts its page, and arrive once with receipts", async (t) => {
    const [ann, bob] = [newUser(), newUser()];
    const { id } = await ann.startConversation({ members: [bob.id] });
    const stored = new Map();
    const storage = {
      getItem: (key) => stored.get(key),
      setItem: (key, text) => stored.set(key, text),
    };
    const unanswered = (...request) => fetch(...request).then(() => new Promise(() => {}));
    const offline = liveFor(ann, { fetch: unanswered }, { storage }).conversation(id);
    for (const text of "ab") await offline.send({ text });
    assert.deepEqual(texts(offline.getState().unsent), ["a", "b"]);

    const [anns, bobs] = [liveFor(ann, {}, { storage }), liveFor(bob)];
    const [sent, inbox] = [watch(t, anns.conversation(id)), watch(t, bobs.inbox())];
    await becomes(() => [texts(sent().messages), sent().unsent], [["a", "b"], []]);
    await becomes(
      () => [inbox().unread, sent().conversation.markers[bob.id]],
      [2, { delivered: 2, read: 0 }],
    );
    const got = watch(t, bobs.conversation(id));
    await becomes(
      () => [texts(got().messages), got().presence[ann.id]?.online],
      [["a", "b"], true],
    );
    await bobs.conversation(id).markRead();
    await becomes(() => [inbox().unread, sent().conversation.markers[bob.id].read], [0, 2]);
    await becomes(() => anns.conversation(id).type() ?? got().typing, [ann.id]);
    await ann.deleteMessage({ conversationId: id, seq: 1 });
    await becomes(() => texts(got().messages), [undefined, "b"]);

    await bob.block({ userId: ann.id });
    await anns.conversation(id).send({ text: "refused" });
    await becomes(() => sent().unsent.map(({ failure }) => failure?.code), ["blocked"]);
    await anns.conversation(id).discard(sent().unsent[0].key);
    assert.deepEqual([...stored.values()], ["[]"]);
  });

  test("a group that is lost ends as an error, with nothing of it kept", async (t) => {
    const [me, group] = [newUser(), newName()];
    await app.putGroup({ group, private: true });
    await app.joinGroup({ group, userId: me.id });
    await me.createPost({ text: "secret", group });
    const feed = watch(t, liveFor(me).feed({ group }));
    await becomes(() => texts(feed().posts), ["secret"]);
    await app.leaveGroup({ group, userId: me.id });
    await becomes(() => [feed().posts, feed().error?.code], [[], "not_found"]);
  });
});
