import type { Feedd } from "../client.js";
import { Outbox, type Storage } from "./outbox.js";
import { type LivePost, Posts } from "./posts.js";
import type { StreamEvent } from "./stream.js";
import { Streams } from "./streams.js";
import type { Shared, View } from "./view.js";

const IDLE_VIEWS_MAX = 30;
const CHECK_MS = 5000;
const WAKING = ["online", "focus", "visibilitychange"];

/** Holds the views, and tells their listeners of changes. Without any, it does nothing at all. */
export class Store implements Shared {
  readonly posts: Posts;
  readonly drafts = new Set<LivePost>();
  readonly outbox: Outbox;
  readonly streams: Streams;
  version = 0;
  private known = new Map<string, View<object>>();
  private active = new Set<View<object>>();
  private isDue = false;
  private checks?: ReturnType<typeof setInterval>;

  constructor(
    readonly feedd: Feedd,
    readonly user: string,
    storage?: Storage,
  ) {
    this.posts = new Posts(feedd, () => this.changed());
    this.streams = new Streams(feedd, this);
    this.outbox = new Outbox(feedd, `feedd outbox of ${user}`, storage, (data) => {
      if (data) for (const view of this.known.values()) view.hear({ name: "message", data });
      this.changed();
    });
  }

  /** The same view for the same key, so that going back to a screen shows it at once. */
  view<Kind extends View<object>>(key: unknown, make: () => Kind): Kind {
    const name = JSON.stringify(key);
    const view = this.known.get(name) ?? make();
    this.known.delete(name);
    this.known.set(name, view);
    return view as Kind;
  }

  views(): View<object>[] {
    return [...this.active].filter((view) => view.isActive);
  }

  activate(view: View<object>): void {
    this.active.add(view);
  }

  changed(): void {
    this.version++;
    if (!this.isDue) setTimeout(() => this.flush());
    this.isDue = true;
  }

  keep({ name, data }: StreamEvent): void {
    if (name === "post" || name === "edit" || name === "update")
      this.posts.put(data, Date.now(), "feed");
    if (name === "gone" || name === "counts") this.posts.setGone(data.id, name === "gone");
    if (name === "profiles") this.posts.addProfiles(data.profiles);
    if (name === "counts") this.posts.putState(data.id, data, Date.now());
  }

  wake = (): void => {
    this.streams.each((stream) => stream.wake());
    this.outbox.wake();
  };

  private goOffline = (): void => {
    this.streams.each((stream) => stream.check(0));
  };

  private flush(): void {
    this.isDue = false;
    this.active = new Set(this.views());
    this.streams.update();
    this.runChecks(this.active.size > 0);
    for (const view of this.active) view.tell();
  }

  private runChecks(on: boolean): void {
    if (on === (this.checks !== undefined)) return;
    clearInterval(this.checks);
    this.checks = on ? setInterval(() => this.check(), CHECK_MS) : undefined;
    const listen = on ? "addEventListener" : "removeEventListener";
    for (const name of WAKING) globalThis[listen]?.(name, this.wake);
    globalThis[listen]?.("offline", this.goOffline);
  }

  private check(): void {
    this.streams.each((stream) => stream.check());
    const idle = [...this.known].filter(([, view]) => !view.isActive);
    for (const [name] of idle.slice(0, -IDLE_VIEWS_MAX)) this.known.delete(name);
    this.posts.keepOnly([...this.known.values(), ...this.active].flatMap((view) => view.heldIds()));
  }
}
