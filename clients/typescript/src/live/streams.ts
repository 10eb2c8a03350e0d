import type { Feedd } from "../client.js";
import type { Query } from "../transport.js";
import { Feed } from "./feed.js";
import { WITH } from "./posts.js";
import { type Status, Stream, type StreamEvent } from "./stream.js";
import type { View } from "./view.js";

const WATCHED_MAX = 100;
const NEAR = 20; // posts on each side of the one that the user looks at
const REOPEN_GAP_MS = 1000;

interface Owner {
  /** Every event of any stream. */
  keep(event: StreamEvent): void;
  views(): View<object>[];
  changed(): void;
}

function around(ids: string[], focus: string | undefined, count: number): string[] {
  const middle = ids.indexOf(focus ?? "") - Math.floor(count / 2);
  const start = Math.max(Math.min(middle, ids.length - count), 0);
  return ids.slice(start, start + count);
}

/**
 * A stream carries one feed. The first also carries all else: the events of the other views, and
 * the posts on the screen. While no feed is shown, it is that of the home feed.
 */
export class Streams {
  /** The post that the user looks at. */
  focus?: string;
  private open = new Map<Feed | undefined, { start: unknown; stream: Stream }>();
  private first?: Feed;
  private watched: string[] = [];
  private watchedAt = 0;
  private timer?: ReturnType<typeof setTimeout>;
  private wasOffline = false;
  /** Messages have a position of their own, which goes on from one stream to the next. */
  private messagesAt?: string;
  private feedAt?: string;

  constructor(
    private readonly feedd: Feedd,
    private readonly owner: Owner,
  ) {}

  get status(): Status {
    const all = [...this.open.values()].map(({ stream }) => stream.status);
    if (this.wasOffline || all.includes("offline")) return "offline";
    return all.includes("live") ? "live" : "connecting";
  }

  /** Opens, changes and closes streams, to suit the views that have listeners. */
  update(): void {
    const views = this.owner.views();
    const feeds = views.filter((view): view is Feed => view instanceof Feed && !!view.start);
    const wanted = feeds.length > 0 || views.length === 0 ? feeds : [undefined];
    for (const [feed, { start, stream }] of this.open) {
      if (wanted.includes(feed as never) && start === feed?.start) continue;
      stream.close();
      this.open.delete(feed);
      if (feed && !feed.isActive) feed.start = undefined;
    }
    this.chooseWatched(views);
    for (const [n, feed] of wanted.entries()) {
      const query = { ...feed?.streamQuery(), with: WITH, earlier: true };
      this.streamOf(feed).ask(n === 0 ? { ...query, ...this.sharedQuery(views) } : query);
    }
    this.first = wanted[0];
    const all = [...this.open.values()];
    this.wasOffline &&= all.length > 0 && all.some(({ stream }) => stream.status !== "live");
    if (!views.some((view) => view.also === "messages")) this.messagesAt = undefined;
  }

  each(act: (stream: Stream) => void): void {
    for (const { stream } of this.open.values()) act(stream);
  }

  private sharedQuery(views: View<object>[]): Query {
    const also = [...new Set(views.flatMap((view) => view.also ?? []))].sort();
    const presence = new Set(views.flatMap((view) => view.looksAt()));
    return { also, watch: this.watched, presence: [...presence].sort().slice(0, WATCHED_MAX) };
  }

  /** A new list costs a new request, so it waits until the user nears the end of the old one. */
  private chooseWatched(views: View<object>[]): void {
    clearTimeout(this.timer);
    const shown = [...new Set(views.flatMap((view) => view.shownIds()))];
    const needed = shown.length <= WATCHED_MAX ? shown : around(shown, this.focus, 2 * NEAR);
    if (needed.every((id) => this.watched.includes(id))) return;
    const wait = this.watchedAt + REOPEN_GAP_MS - Date.now();
    if (wait > 0 && wait <= REOPEN_GAP_MS && this.open.size > 0) {
      this.timer = setTimeout(() => this.update(), wait);
    } else {
      [this.watched, this.watchedAt] = [around(shown, this.focus, WATCHED_MAX), Date.now()];
    }
  }

  private streamOf(feed: Feed | undefined): Stream {
    const known = this.open.get(feed);
    if (known) return known.stream;
    let since = feed?.start?.since ?? (this.messagesAt && this.feedAt);
    const stream: Stream = new Stream(this.feedd, {
      onEvent: (event) => {
        this.owner.keep(event);
        feed?.hearOwn(event);
        if (feed === this.first) for (const view of this.owner.views()) view.hear(event);
        this.owner.changed();
      },
      onPosition: (id) => {
        const [feedAt, messagesAt] = id.split(".");
        since = feedAt;
        if (feed !== this.first) return;
        const isNew = messagesAt !== undefined && this.messagesAt === undefined;
        [this.feedAt, this.messagesAt] = [feedAt, messagesAt];
        for (const view of this.owner.views())
          if (isNew && view.also === "messages") void view.reload();
      },
      position: () =>
        [since, feed === this.first && this.messagesAt].filter(Boolean).join(".") || undefined,
      onStatus: (error) => {
        if (error && !error.isPassing) void feed?.reload();
        if (this.wasOffline && stream.status === "live") {
          for (const view of this.owner.views()) void view.reload();
        }
        this.wasOffline = stream.status === "offline";
        this.owner.changed();
      },
    });
    this.open.set(feed, { start: feed?.start, stream });
    return stream;
  }
}
