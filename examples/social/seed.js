/** Fills feedd with the demo. Each post has a key, so a second run doubles nothing. */
import { Feedd } from "feedd";
import { groups, people, topics } from "./demo.js";

const app = new Feedd({ url: process.env.FEEDD_URL ?? "", token: process.env.FEEDD_KEY ?? "" });
const [alice, bob, carol, dave, comet] = Object.keys(people).map((id) => app.asUser(id));

for (const [userId, { name, bio, ...rest }] of Object.entries(people)) {
  await app.setStanding({ userId, data: { name, bio }, ...rest });
}
for (const [group, name] of Object.entries(groups)) await app.putGroup({ group, data: { name } });
for (const userId of ["alice", "bob", "carol"]) await app.joinGroup({ group: "bakers", userId });
await app.joinGroup({ group: "stargazers", userId: "captain-comet" });
for (const userId of ["bob", "carol", "captain-comet"]) await alice.follow({ userId });
for (const userId of ["alice", "captain-comet"]) await bob.follow({ userId });
await carol.follow({ userId: "alice" });
await carol.askToFollow({ userId: "dave" });

let count = 0;

/** @type {(author: Feedd, text: string, more?: import("feedd").NewPost) => Promise<string>} */
async function post(author, text, more = {}) {
  const named = topics.filter((topic) => text.includes(`#${topic}`));
  return (await author.createPost({ text, topics: named, key: `demo-${count++}`, ...more })).id;
}

for (let day = 1; day <= 12; day++) {
  await post(alice, `Day ${day} of the coast ride: ${40 + ((day * 17) % 45)} km. #cycling`);
  await post(comet, `Log ${day}: ${(130 - day * 9) * 1000} km to Saturn. #space`);
}
await post(dave, "Only my followers can read this.");
await post(comet, "The Geminids peak tonight. Bring a blanket.", { group: "stargazers" });
await post(bob, "Does anyone have a spare starter?", { group: "bakers" });
const hello = await post(alice, "Hello, feedd.");
const loaf = await post(bob, "Sourdough, attempt nine: it rose! #baking");
const asked = await post(carol, "What changed since attempt eight?", { reply_to: loaf });
await post(bob, "This time I turned the oven on.", { reply_to: asked, comment: true });
const rings = await post(comet, "The rings of Saturn are best seen from underneath. #space");
const poll = await post(carol, "The tomatoes have taken over the balcony. What now? #garden", {
  poll: { options: ["Make sauce", "Move out"] },
});

for (const [n, fan] of [bob, carol, comet].entries()) {
  for (const postId of [hello, loaf, rings]) await fan.like({ postId });
  await fan.vote({ postId: poll, option: n % 2 });
  await fan.react({ postId: n ? loaf : rings, kind: n ? "🎉" : "👀" });
}
for (let n = 1; n <= 38; n++) await app.asUser(`fan-${n}`).like({ postId: n % 4 ? rings : hello });

const { id: conversationId } = await carol.startConversation({ members: ["alice"] });
await carol.sendMessage({ conversationId, text: "Would you like some tomatoes?", key: "demo" });
