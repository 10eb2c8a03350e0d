import type { Query } from "../transport.js";
import type { Page, Post } from "../types.js";
import { describe, type FeedName } from "./feed_name.js";
import { isPlainRepost, LAG_MS, type LivePost, WITH } from "./posts.js";
import type { StreamEvent } from "./stream.js";
import { BRIEFLY, changesAccess, type Loading, type Shared, View } from "./view.js";

export interface FeedOptions {
  exclude?: ("replies" | "reposts" | "outside_replies")[];
  order?: "newest" | "top";
  /** The size of a page. Default: 20. */
  limit?: number;
  /** Whether others' new posts wait for `showNew()`. Default: true. */
  holdBack?: boolean;
}

export interface FeedState extends Loading {
  posts: LivePost[];
  /** How many posts wait for `showNew()`. */
  newCount: number;
  hasMore: boolean;
}

const PAGE_MAX = 100;
const WAITING_MAX = 500;
const ARRIVALS_MAX = 2000;
const REPEAT_SPAN = 100;

/** A new stream skips what a long absence has missed, but may itself begin with `refresh`. */
const RESTART_GAP_MS = 60_000;

const newestFirst = (a: string, b: string) => b.length - a.length || (a < b ? 1 : a > b ? -1 : 0);

/** feedd's rule for a walk. It is applied here, so that it also holds as posts come and go. */
function withoutRepeats(posts: LivePost[]): LivePost[] {
  const givenAt = new Map<string | undefined, number>();
  let count = 0;
  return posts.filter((post) => {
    const subject = isPlainRepost(post) ? post.repost_of : post.id;
    if (subject !== post.id && count - (givenAt.get(subject) ?? -Infinity) <= REPEAT_SPAN)
      return false;
    givenAt.set(subject, count++);
    return true;
  });
}

export class Feed extends View<FeedState> {
  /** @internal Where its stream begins. Each new object asks for a new stream. */
  start?: { since: string };
  private readonly kind: ReturnType<typeof describe>;
  private readonly isByTime: boolean;
  private readonly dropsRepeats: boolean;
  private ids: string[] = [];
  private waiting = new Set<string>();
  /** New posts that were too many to keep. */
  private skipped = 0;
  private next: string | null = null;
  /** While there is a `next`, no post below this one has been read. */
  private floor?: string;
  /** What the stream has done lately, which a page that was under way may lack. */
  private recent: { at: number; apply(): void }[] = [];
  private readingSince = Infinity;
  private restartedAt = 0;
  private arrivals = 0;
  /** Whether `next` goes on right below the floor, as it does after a full page. */
  private isSeamless = false;
  private wasFull = false;

  constructor(
    shared: Shared,
    name: FeedName,
    private readonly options: FeedOptions,
  ) {
    super(shared);
    this.kind = describe(name);
    this.isByTime = !this.kind.isChosen && options.order !== "top";
    this.dropsRepeats = name === "home" && this.isByTime;
  }

  showNew = (): void => {
    if (this.skipped > 0) {
      this.forget();
      void this.reload();
    }
    this.waiting.clear();
    this.shared.changed();
  };

  /** @internal */
  streamQuery(): Query {
    const repeats = this.dropsRepeats || undefined;
    return { feed: this.kind.path(), exclude: this.options.exclude, repeats };
  }

  /** @internal Each event of its own stream. */
  hearOwn({ name, data }: StreamEvent): void {
    if (name === "post") this.arrive(data);
    if (name === "delete") this.remove((id) => id === data.id);
    if (name === "retract") {
      const [field, value] = data.user ? ["author", data.user] : ["group", data.group];
      this.remove((id) => this.shared.posts.get(id)?.[field as keyof Post] === value);
    }
    if (name === "refresh" && Date.now() - this.restartedAt > RESTART_GAP_MS) {
      [this.start, this.restartedAt] = [undefined, Date.now()];
    }
    const isBack = name === "edit" && !this.ids.includes(data.id) && this.reaches(data.id);
    if (name === "refresh" || name === "earlier" || isBack) {
      this.recent = [];
      this.reloadTwice();
    }
  }

  override hear(event: StreamEvent): void {
    if (!this.kind.streams && changesAccess(event)) void this.reload();
  }

  override shownIds(): string[] {
    return this.ids.filter((id) => !this.waiting.has(id));
  }

  override heldIds(): string[] {
    return this.ids;
  }

  override shows(draft: LivePost): boolean {
    return this.kind.takes(draft) && !(draft.reply_to && this.options.exclude?.includes("replies"));
  }

  protected build(): FeedState {
    const all = this.ids.flatMap((id) => this.shared.posts.get(id) ?? []);
    const thin = this.dropsRepeats ? withoutRepeats : (posts: LivePost[]) => posts;
    const shown = thin(all.filter(({ id }) => !this.waiting.has(id)));
    const drafts = [...this.shared.drafts].filter(
      (draft) =>
        this.shows(draft) &&
        !shown.some(({ key, author }) => key === draft.key && author === draft.author),
    );
    return {
      posts: [...drafts.reverse(), ...shown],
      newCount: thin(all).filter(({ id }) => this.waiting.has(id)).length + this.skipped,
      hasMore: this.next !== null,
      ...this.loadingState,
    };
  }

  /** It reads down to the posts that it holds, unless far more than those have come since. */
  protected async load(asOf: number): Promise<void> {
    const before = new Set(this.ids);
    const floor = this.isByTime && this.next !== null ? this.floor : undefined;
    const limit = Math.min(before.size + (this.options.limit ?? 20), PAGE_MAX);
    const most = before.size === 0 ? 1 : before.size + (this.isByTime ? WAITING_MAX : 0);
    let found: string[] = [];
    const isBelowFloor = (id?: string) => !!floor && !!id && newestFirst(id, floor) > 0;

    this.readingSince = asOf;
    const first = await this.read({ limit }, asOf, found);
    let { next } = first;
    while (next !== null && found.length < most && !isBelowFloor(found.at(-1))) {
      ({ next } = await this.read({ limit, cursor: next }, asOf, found));
    }
    const endsAsBefore = this.isSeamless && isBelowFloor(found.at(-1));
    if (endsAsBefore) found = found.filter((id) => !isBelowFloor(id));

    const [top] = this.shownIds();
    const staysPut = this.isByTime && found.some((id) => before.has(id));
    const isNew = (id: string) => top !== undefined && newestFirst(id, top) < 0 && this.waits(id);
    this.waiting = new Set(found.filter((id) => staysPut && (this.waiting.has(id) || isNew(id))));
    this.skipped = 0;
    if (this.kind.streams) this.start ??= { since: first.newer };
    this.take(found, endsAsBefore ? undefined : next, asOf);
  }

  /** A page may be empty, or have only repeats. */
  protected override async loadNext(asOf: number): Promise<void> {
    const count = this.build().posts.length;
    while (this.next !== null && this.build().posts.length <= count) {
      const found: string[] = [];
      this.readingSince = asOf;
      const page = await this.read({ limit: this.options.limit, cursor: this.next }, asOf, found);
      this.take([...this.ids, ...found], page.next, asOf);
    }
  }

  protected override forget(): void {
    [this.ids, this.next, this.start, this.skipped] = [[], null, undefined, 0];
  }

  private async read(place: Query, asOf: number, found: string[]): Promise<Page> {
    const { exclude, order } = this.options;
    const repeats = this.dropsRepeats || undefined;
    const query = { ...(place.cursor ? {} : { exclude, order, repeats }), ...place, with: WITH };
    const call = { method: "GET", path: this.kind.path(), query, ...BRIEFLY };
    const page = await this.shared.feedd.send<Page>(call);
    this.shared.posts.addProfiles(page.profiles);
    for (const post of page.posts) {
      this.shared.posts.put(post, asOf, this.kind.streams ? "feed" : "alone");
      found.push(post.id);
    }
    this.wasFull = page.posts.length === (place.limit ?? 20);
    if (page.partial) this.reloadLater(2 * LAG_MS);
    return page;
  }

  /** Without `next`, the list ends where it did. */
  private take(ids: string[], next: string | null | undefined, asOf: number): void {
    this.ids = [...new Set(ids)];
    if (this.isByTime) this.ids.sort(newestFirst);
    if (next !== undefined)
      [this.next, this.floor, this.isSeamless] = [next, this.ids.at(-1), this.wasFull];
    this.readingSince = Infinity;
    for (const { at, apply } of this.recent) if (at >= asOf) apply();
  }

  private reaches(id: string): boolean {
    return this.isByTime && (this.next === null || newestFirst(id, this.floor ?? id) <= 0);
  }

  private waits(id: string): boolean {
    return (
      this.options.holdBack !== false && this.shared.posts.get(id)?.author !== this.shared.user
    );
  }

  private arrive({ id }: Post): void {
    const apply = () => {
      if (this.ids.includes(id) || (this.isByTime && !this.reaches(id))) return;
      if (this.waits(id) && this.ids.length > 0) {
        if (this.waiting.size >= WAITING_MAX) return void this.skipped++;
        this.waiting.add(id);
      }
      this.ids.unshift(id);
      if (this.isByTime) this.ids.sort(newestFirst);
    };
    this.note(apply);
    if (this.options.holdBack === false && ++this.arrivals > ARRIVALS_MAX) this.shorten();
  }

  /** A feed that shows each post as it comes would grow for ever. */
  private shorten(): void {
    this.ids = this.ids.slice(0, PAGE_MAX);
    [this.floor, this.next, this.isSeamless, this.arrivals] = [this.ids.at(-1), "", false, 0];
    void this.reload();
  }

  private remove(test: (id: string) => boolean): void {
    this.note(() => {
      for (const id of this.ids.filter(test)) this.waiting.delete(id);
      this.ids = this.ids.filter((id) => !test(id));
    });
  }

  private note(apply: () => void): void {
    const at = Date.now();
    const oldest = Math.max(Math.min(this.readingSince, at - LAG_MS), at - 120_000);
    this.recent = [...this.recent.filter((each) => each.at >= oldest), { at, apply }];
    apply();
    this.shared.changed();
  }
}
