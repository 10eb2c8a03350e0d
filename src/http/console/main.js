import {brief, drawCurve, drawSeries, duration, exact, html, moment, percent} from "./draw.js";
import {$, ask, attempt, onSubmit, signIn} from "./session.js";

const POLL_MS = 1000;

// Rates, latency and lag.

let settingsVersion;

function showHealth(text, tone) {
  $("#health").className = `badge ${tone}`;
  if ($("#health").textContent !== text) $("#health").textContent = text;
}

async function showVitals() {
  const {ready, samples, settings_version: version} = await ask("vitals").catch((error) => {
    showHealth("no answer", "bad");
    throw error;
  });
  showHealth(ready ? "ready" : "a server is out of reach", ready ? "pushed" : "bad");
  if (version !== settingsVersion) attempt("#history", showHistory);
  settingsVersion = version;
  const last = samples.at(-1);
  if (!last) return;
  const series = [
    ["pages", brief, last.failures > 0 ? `${brief(last.failures)} fail` : ""],
    ["posts", brief, ""],
    ["p99_ms", duration, `median ${duration(last.p50_ms)}`],
    ["lag_ms", duration, ""],
  ];
  document.querySelectorAll("#vitals figure").forEach((figure, index) => {
    const [field, format, aside] = series[index];
    figure.querySelector("b").replaceChildren(format(last[field]), html("small", {}, aside));
    drawSeries(figure.querySelector("svg"), samples, field, format);
  });
}

// The webhook.

async function showWebhook() {
  const {webhook} = await ask("webhook");
  $("#webhook").hidden = !webhook;
  if (!webhook) return;
  $("#webhook-lag").className = `badge ${webhook.failures > 0 ? "bad" : "pushed"}`;
  $("#webhook-lag").textContent = webhook.lag_ms > 0 ? `${duration(webhook.lag_ms)} behind` : "up to date";
  $("#webhook-note").textContent = webhook.failures > 0
    ? `Failures in a row: ${exact(webhook.failures)}. The last: ${webhook.last_error}.`
    : "The receiver has taken all that it was sent.";
}

// The tuner.

const EFFECTS = [
  ["CPU cores", "cpu_cores", brief],
  ["Authors pulled", "pulled_authors", exact],
  ["Deliveries a second", "deliveries_per_second", brief],
  ["Pulls a page", "pulls_per_page", brief],
  ["Longest fan-out", "delivery_ms", duration],
  ["Redis memory", "redis_bytes", (bytes) => `${brief(bytes / 2 ** 20)} MB`],
];

let tuning;

const placeOf = (threshold) => tuning.curve.findIndex((row) => row.threshold === threshold);
const chosenRow = () => tuning.curve[$("#slider").valueAsNumber];

function preview() {
  const [row, now] = [chosenRow(), tuning.curve[placeOf(tuning.present)]];
  drawCurve($("#curve"), tuning, $("#slider").valueAsNumber);
  $("#slider").setAttribute("aria-valuetext", `${exact(row.threshold)} followers`);
  $("#preview").replaceChildren(...EFFECTS.map(([name, field, format]) => html("div", {},
    html("dt", {}, name),
    html("dd", {}, format(row[field]), html("small", {}, row === now ? "" : `now ${format(now[field])}`)))));
  $("#apply").textContent = row === now ? `${exact(row.threshold)} is in force` : `Apply ${exact(row.threshold)}`;
  $("#apply").setAttribute("aria-disabled", row === now);
}

function advise() {
  const {pages_per_second: pages, posts_per_second: posts} = tuning.inputs;
  const traffic = `At ${brief(pages.value)} pages and ${brief(posts.value)} posts a second`;
  $("#advice").textContent = !tuning.enough_traffic
    ? "There has been too little traffic to recommend a threshold."
    : tuning.recommended === tuning.present
      ? `${traffic}, keep ${exact(tuning.present)}.`
      : `${traffic}, ${exact(tuning.recommended)} is the cheapest that delivers in time.`;
}

async function measure() {
  $("#advice").textContent = "Measuring…";
  tuning = await ask("tuning").finally(() => { $("#advice").textContent = ""; });
  $("#tuning").hidden = false;
  $("#slider").max = tuning.curve.length - 1;
  $("#slider").value = placeOf(tuning.present);
  advise();
  preview();
}

/** Measuring reads every user, so it is done again only for a threshold that the curve lacks. */
function followThreshold(threshold) {
  if (!tuning || threshold === tuning.present) return;
  if (placeOf(threshold) < 0) {
    attempt("#tuner", measure);
    return;
  }
  tuning.present = threshold;
  $("#slider").value = placeOf(threshold);
  advise();
  preview();
}

async function apply() {
  if (chosenRow().threshold === tuning.present) return;
  await ask("threshold", {threshold: chosenRow().threshold});
  await showHistory();
}

function versionItem({version, changed_at: time, changed_by: author, action, settings}, index) {
  const back = html("button", {class: "quiet", "aria-label": `Roll back to version ${version}`}, "Roll back");
  back.addEventListener("click", () => attempt("#history", async () => {
    await ask("rollback", {version});
    await showHistory();
    $("#history-title").focus();
  }));
  return html("li", {},
    html("span", {class: "badge"}, `v${version}`),
    html("div", {}, html("b", {}, exact(settings["fanout.threshold"])), ` · ${action}`,
      html("small", {}, `${moment(new Date(time))} by ${author}`)),
    index === 0 ? html("span", {class: "badge cost"}, "in force") : back);
}

async function showHistory() {
  const {versions} = await ask("history");
  $("#history ol").replaceChildren(...versions.map(versionItem));
  followThreshold(versions[0].settings["fanout.threshold"]);
}

// The shard map.

async function showShards() {
  const {servers, shards, move} = await ask("shards");
  const hues = new Map(servers.map(({name}, index) => [name, (231 + index * 137.5) % 360]));
  const toned = (element, server) => {
    element.style.setProperty("--tone", `hsl(${hues.get(server)} 70% 58%)`);
    return element;
  };
  const busiest = shards.reduce((a, b) => (b.load_share > a.load_share ? b : a));
  $("#map").replaceChildren(...shards.map(({shard, server, load_share: load}) => {
    const cell = toned(html("i", {title: `Shard ${shard} on ${server}: ${percent(load)} of the load`}), server);
    cell.style.opacity = 0.3 + 0.7 * Math.sqrt(load / (busiest.load_share || 1));
    return cell;
  }));
  $("#shards tbody").replaceChildren(...servers.map((server) => html("tr", {},
    toned(html("td", {class: "server"}, server.name), server.name),
    ...[server.shards, exact(server.posts), percent(server.data_share), percent(server.load_share)]
      .map((value) => html("td", {}, value)))));
  $("#shard-note").textContent = [
    busiest.load_share > 0 && `The busiest is shard ${busiest.shard}, with ${percent(busiest.load_share)} of the load.`,
    move && `${move.shards} shards are moving from ${move.from} to ${move.to}.`,
  ].filter(Boolean).join(" ");
}

// A user's feed.

let reader;
let shownFeed;

function postItem(post, delivery) {
  const text = post.text || (post.original ? `Reposted ${post.original.author}: ${post.original.text}` : JSON.stringify(post.data));
  return html("li", {},
    html("div", {class: "row"},
      html("b", {dir: "auto"}, post.author),
      html("small", {}, moment(new Date(post.created_at))),
      html("span", {class: `badge ${delivery}`}, delivery)),
    html("p", {dir: "auto"}, text));
}

async function showFeed() {
  const user = reader;
  if (!user) return;
  const {page, deliveries} = await ask(`feed?${new URLSearchParams({user, limit: 12})}`);
  const feed = JSON.stringify([user, page.posts, page.partial, deliveries]);
  if (user !== reader || feed === shownFeed) return;
  shownFeed = feed;
  $("#feed-note").textContent = page.partial ? "This page is partial." : page.posts.length ? "" : "This feed is empty.";
  $("#posts").replaceChildren(...page.posts.map((post, index) => postItem(post, deliveries[index])));
}

function watch() {
  reader = $("#author").value = $("#reader").value.trim();
  $("#compose").hidden = false;
  $("#posts").replaceChildren();
  shownFeed = null;
  return showFeed();
}

async function post() {
  await ask(`post?${new URLSearchParams({user: $("#author").value.trim()})}`, {text: $("#text").value});
  $("#text").value = "";
}

// The start.

async function poll() {
  if (!document.hidden) {
    await Promise.all([attempt("#vitals", showVitals), attempt("#webhook", showWebhook), attempt("#feed", showFeed)]);
  }
  setTimeout(poll, POLL_MS);
}

onSubmit("#watch", "#feed", watch);
onSubmit("#compose", "#compose", post);
$("#measure").addEventListener("click", () => attempt("#tuner", measure));
$("#apply").addEventListener("click", () => attempt("#tuner", apply));
$("#count").addEventListener("click", () => attempt("#shards", showShards));
$("#slider").addEventListener("input", preview);
addEventListener("resize", () => tuning && preview());

signIn("vitals", () => {
  $("#health").hidden = false;
  poll();
  attempt("#tuner", measure);
  attempt("#shards", showShards);
});
