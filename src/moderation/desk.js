// The moderators' page. It uses the API as any client would, so a key's rights apply.

import {exact, html, moment} from "./draw.js";
import {$, ask, attempt, onSubmit, signIn} from "./session.js";

const escaped = encodeURIComponent;
const get = (path) => ask(`api/${path}`);
const when = (time) => html("small", {}, moment(new Date(time)));
const badge = (text, tone = "") => html("span", {class: `badge ${tone}`}, text);

function textOf(post) {
  const data = Object.keys(post.data ?? {}).length > 0 && JSON.stringify(post.data);
  const original = post.original && `Reposted ${post.original.author}: ${post.original.text}`;
  return [post.text, post.poll?.options.join(" · "), data, original].filter(Boolean).join("\n");
}

/** Through the console's own port, which a moderator is sure to reach. */
function attachmentItem({url, thumbnail_url: thumbnail, type, alt}) {
  const here = (signed) => `console/api${signed.slice(signed.lastIndexOf("/files/"))}`;
  return html("a", {href: here(url), target: "_blank"},
    thumbnail ? html("img", {src: here(thumbnail), alt: alt ?? "", height: 160}) : type);
}

function postItem(post, kind = "") {
  if (!post.author) return html("li", {class: "hint"}, "A deleted post");
  return html("li", {class: kind},
    html("div", {class: "row"},
      html("b", {dir: "auto"}, post.author), when(post.created_at), html("small", {}, post.id),
      post.hidden ? badge(post.held ? "held" : "hidden", "bad") : ""),
    html("p", {dir: "auto"}, textOf(post)),
    ...(post.attachments ?? []).map(attachmentItem),
    post.hidden_reason ? html("p", {class: "hint", dir: "auto"}, post.hidden_reason) : "");
}

// The queue. A case is an item of reports, or a post that is held or hidden.

const hiding = (post, method) => [method, `post/${post}/hidden`];
const suspension = (user, method) => [method, `users/${escaped(user)}/suspended`];
const deletion = ({conversation, seq}) => ["DELETE", `conversations/${conversation}/messages/${seq}`, {reason: undefined}];
const closing = (item, state) => ["PATCH", `reports/${item.id}`, {state}];

/** Each act has its key, its name, its requests, and those that undo it. */
function actsOn({item, post, user}) {
  const close = (state) => (item ? [closing(item, state)] : []);
  const reopen = close(item?.state);
  const restore = post?.hidden ? hiding(post.id, "PUT").concat({reason: post.hidden_reason}) : hiding(post?.id, "DELETE");
  return [
    post && (!post.hidden || post.held)
      && ["h", "Hide", [hiding(post.id, "PUT"), ...close("resolved")], [...(post.held ? [] : [restore]), ...reopen]],
    post?.hidden && ["a", post.held ? "Release" : "Show", [hiding(post.id, "DELETE")], [restore]],
    item?.message && ["X", "Delete the message for good", [deletion(item.message), ...close("resolved")], []],
    ["s", "Suspend", [suspension(user, "PUT"), ...close("resolved")], [suspension(user, "DELETE"), ...reopen]],
    item?.state === "open" && ["r", "Resolve", close("resolved"), reopen],
    item?.state === "open" && ["d", "Dismiss", close("dismissed"), reopen],
    item && item.state !== "open" && ["o", "Open again", close("open"), reopen],
  ].filter(Boolean);
}

let next;
let undoing = [];
let isActing = false;

async function perform(requests, reason) {
  for (const [method, path, body] of requests) await ask(`api/${path}`, {reason, ...body}, method);
}

/** One act at a time, so that a key that is held down does not run through the queue. */
function act(note, work) {
  if (isActing) return;
  isActing = true;
  attempt("#queue", async () => {
    await work();
    $("#reason").value = "";
    $("#queue-note").textContent = note;
  }).finally(() => { isActing = false; });
}

function actButton(element, [key, name, requests, undo]) {
  const button = html("button", {class: "quiet", "aria-keyshortcuts": key}, `${name} `, html("kbd", {}, key));
  button.addEventListener("click", () => act(`Done: ${name}.`, async () => {
    await perform(requests, $("#reason").value);
    undoing = undo;
    const neighbour = element.nextElementSibling ?? element.previousElementSibling;
    element.remove();
    (neighbour ?? $("#queue-title")).focus();
  }));
  return button;
}

function undo() {
  if (undoing.length === 0) return;
  act("The last act is undone.", async () => {
    await perform(undoing, "Undone.");
    undoing = [];
    await showQueue();
  });
}

function reportItem({reporter, reason, text, created_at: time, copy}) {
  return html("li", {},
    html("div", {class: "row"}, html("b", {dir: "auto"}, reporter ?? "An erased user"), when(time), badge(reason)),
    html("p", {dir: "auto"}, text ?? ""),
    copy ? html("p", {class: "hint", dir: "auto"}, `It then read: ${textOf(copy)}`) : "");
}

async function showDetails(element, {item, id, user}) {
  const [thread, reports] = await Promise.all([
    id && get(`post/${id}/thread?limit=5`).catch(() => null),
    item && get(`reports/${item.id}?limit=5`),
  ]);
  const post = thread?.post.author && thread.post;
  const lookUp = html("button", {class: "quiet", "aria-keyshortcuts": "u"}, "User ", html("kbd", {}, "u"));
  lookUp.addEventListener("click", () => attempt("#person", () => showPerson(user)));
  element.querySelector(".details").replaceChildren(
    id && !post ? html("p", {class: "hint"}, "The post has since been deleted.") : "",
    html("ol", {class: "thread posts", "aria-label": "Its thread"}, ...(post
      ? [...thread.ancestors.map((each) => postItem(each)), postItem(post, "subject"),
        ...thread.posts.map((each) => postItem(each))]
      : [])),
    html("ol", {class: "reports posts", "aria-label": "The latest reports"}, ...(reports?.reports ?? []).map(reportItem)),
    html("div", {class: "row acts"}, ...actsOn({item, post, user}).map((each) => actButton(element, each)), lookUp));
}

function caseItem(row) {
  const item = row.reasons && row;
  const post = item ? item.copy : row;
  const user = row.author ?? row.user;
  const element = html("li", {class: "case", tabindex: 0},
    html("div", {class: "row"},
      html("b", {dir: "auto"}, user), when(row.created_at), row.group ? badge(row.group, "cost") : "",
      ...Object.entries(item?.reasons ?? {}).map(([reason, count]) => badge(`${reason} ${exact(count)}`, "bad"))),
    html("p", {dir: "auto"}, post ? textOf(post) : "This user is reported."),
    html("div", {class: "details"}));
  element.addEventListener("focus", () => {
    if (element.classList.contains("chosen") && element.querySelector(".acts")) return;
    $(".chosen .details")?.replaceChildren();
    $(".chosen")?.classList.remove("chosen");
    element.classList.add("chosen");
    attempt("#queue", () => showDetails(element, {item, id: post?.id, user}));
  });
  return element;
}

async function showQueue(cursor) {
  const page = await get($("#list").value + (cursor ? `&cursor=${cursor}` : ""));
  const cases = (page.reports ?? page.posts).map(caseItem);
  $("#cases")[cursor ? "append" : "replaceChildren"](...cases);
  next = page.next;
  $("#more").hidden = !next;
  $("#queue-note").textContent = cases.length > 0 || cursor ? "" : "There is nothing here.";
  if (document.activeElement !== $("#list")) cases[0]?.focus();
}

function onKey(event) {
  if (event.key === "Escape" || (event.key === "Enter" && event.target === $("#reason"))) $(".chosen")?.focus();
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const chosen = $(".chosen");
  const moves = {
    j: () => (chosen ? chosen.nextElementSibling : $(".case"))?.focus(),
    k: () => chosen?.previousElementSibling?.focus(),
    w: () => $("#reason").focus(),
    z: undo,
  };
  const button = [...chosen?.querySelectorAll("button") ?? []]
    .find((each) => each.getAttribute("aria-keyshortcuts") === event.key);
  if (!button && !moves[event.key]) return;
  event.preventDefault();
  if (!button) moves[event.key]();
  else if (!event.repeat) button.click();
}

// A user's page.

let person;

const names = (list) => html("p", {dir: "auto"}, list.join(", "));
const posts = (page) => html("ol", {class: "posts"}, ...page.posts.map((post) => postItem(post)));
const lines = (rows, describe) => html("ol", {}, ...rows.map((row) =>
  html("li", {dir: "auto"}, `${describe(row)} `, when(row.created_at ?? row.updated_at))));

const describeRuling = ({action, post, group, by, key, reason}) =>
  [action, post, group && `in ${group}`, (by ?? key) && `by ${by ?? key}`, reason && `· ${reason}`].filter(Boolean).join(" ");

function sectionsOf(name) {
  const [own, as] = [`users/${name}`, `?user=${name}`];
  const users = (page) => names(page.users);
  return [
    ["History", `moderation/log?about=${name}`, (page) => lines(page.log, describeRuling)],
    ["Posts", `${own}/posts?limit=10`, posts],
    ["Home feed", `feed${as}&limit=10`, posts],
    ["Notifications", `notifications${as}`,
      (page) => lines(page.notifications, (each) => `${each.type}: ${each.users.join(", ")}`)],
    ["Following", `${own}/following`, users],
    ["Followers", `${own}/followers`, users],
    ["Mutes", `mutes${as}`, users],
    ["Blocks", `blocks${as}`, users],
    ["Groups", `groups${as}`, (page) => names(page.groups)],
    ["Topics", `topics${as}`, (page) => names(page.topics)],
    ["Lists", `lists${as}`, (page) => names(page.lists)],
  ];
}

async function showPerson(name) {
  person = $("#name").value = name;
  const profile = await get(`users/${escaped(name)}`);
  const sections = await Promise.all(sectionsOf(escaped(name)).map(async ([title, path, draw]) => {
    const content = await get(path).then(draw, (error) => html("p", {class: "hint"}, error.message));
    return html("section", {"aria-label": title}, html("h3", {}, title),
      content.textContent ? content : html("p", {class: "hint"}, "None."));
  }));
  if (name !== person) return;
  const isSuspended = profile.state === "suspended";
  const toggle = html("button", {class: "quiet", id: "suspend"}, isSuspended ? "Lift the suspension" : "Suspend");
  toggle.addEventListener("click", () => attempt("#person", async () => {
    await perform([suspension(name, isSuspended ? "DELETE" : "PUT")], $("#reason").value);
    await showPerson(name);
    $("#suspend").focus();
  }));
  $("#why").hidden = false;
  $("#verdict").textContent = "";
  $("#record").replaceChildren(
    html("p", {class: "row"},
      badge(profile.state, profile.state === "active" ? "pushed" : "bad"), profile.private ? badge("private") : "",
      profile.until ? html("small", {}, `until ${moment(new Date(profile.until))}`) : "", toggle),
    html("p", {class: "hint"},
      `Posts: ${exact(profile.posts)}. Followers: ${exact(profile.followers)}. Following: ${exact(profile.following)}.`),
    ...sections);
}

async function explain() {
  const query = new URLSearchParams({user: person, explain: true, post: $("#why-post").value.trim()});
  const {rule, reason, on_original: isOfOriginal} = (await get(`feed?${query}`)).explain;
  $("#verdict").textContent =
    `${rule === "shown" ? "They do see it" : "It is not in their home feed"}${isOfOriginal ? ", for its original" : ""}: ${reason}.`;
}

onSubmit("#look-up", "#person", () => showPerson($("#name").value.trim()));
onSubmit("#why", "#why", explain);
$("#list").addEventListener("change", () => attempt("#queue", () => showQueue()));
$("#more").addEventListener("click", () => attempt("#queue", () => showQueue(next)));
addEventListener("keydown", onKey);
signIn("api/reports?limit=1", () => attempt("#queue", () => showQueue()));
