import type { Feedd } from "../client.js";
import type { BriefProfile, Post, Schemas } from "../types.js";
import { type Change, Optimistic } from "./optimistic.js";

export const WITH = ["liked", "reposted", "bookmarked", "reactions", "vote", "profiles"] as const;

/** An answer may lack what another process has known for this long. */
export const LAG_MS = 1100;

const PROFILES_KEPT = 2000;

export interface LivePost extends Post {
  original?: LivePost;
  /** The author's. */
  profile?: BriefProfile;
  /** It is the user's own, and feedd has not yet confirmed it. */
  pending?: boolean;
}

export function isPlainRepost(post: Post): boolean {
  return post.repost_of !== undefined && post.text === "" && !post.quote;
}

/** What changes without an edit. */
function stateOf({ counts, liked, reposted, bookmarked, reactions, vote, poll }: Post) {
  return { counts, liked, reposted, bookmarked, reactions, vote, votes: poll?.votes };
}

function withState(post: Post, { votes, ...state }: Partial<ReturnType<typeof stateOf>>): Post {
  return { ...post, ...state, ...(post.poll && { poll: { ...post.poll, votes } }) };
}

/** Outside a feed, a post embeds even what the user has muted. An embedded post embeds nothing. */
type Setting = "feed" | "alone" | "embedded";

function originalOf(old: Post, post: Post, setting: Setting): Post["original"] {
  if (setting === "embedded") return old.original;
  return setting === "feed" || old.original ? post.original : undefined;
}

interface Entry {
  post: Optimistic<Post>;
  /** The times up to which its body and its state are known. */
  bodyAt: number;
  stateAt: number;
  isGone?: boolean;
  /** The user has deleted it, or is doing so. */
  isDeleted?: boolean;
  /** Runs from the user's last change until feedd's counts must have it. */
  settling?: ReturnType<typeof setTimeout>;
  built?: { parts: unknown[]; post: LivePost };
}

/** The one copy of each post, and of each profile. */
export class Posts {
  private entries = new Map<string, Entry>();
  private profiles = new Map<string, BriefProfile>();

  constructor(
    private readonly feedd: Feedd,
    private readonly onChange: () => void,
  ) {}

  /** The same object for as long as nothing in it changes. */
  get(id: string): LivePost | undefined {
    const entry = this.entries.get(id);
    if (!entry || entry.isGone || entry.isDeleted) return undefined;
    const post = entry.post.value;
    const profile = this.profiles.get(post.author);
    const original = post.original ? this.get(post.original.id) : undefined;
    const isPlain = isPlainRepost(post);
    if (isPlain && !original) return undefined;
    const parts = [post, profile, original];
    if (parts.some((part, n) => part !== entry.built?.parts[n])) {
      const shown = isPlain && original ? withState(post, stateOf(original)) : post;
      entry.built = { parts, post: { ...shown, original, profile } };
    }
    return entry.built?.post;
  }

  profileOf(user: string): BriefProfile | undefined {
    return this.profiles.get(user);
  }

  addProfiles(profiles: Schemas["Named"] = {}): void {
    for (const [user, profile] of Object.entries(profiles)) {
      if (JSON.stringify(profile) !== JSON.stringify(this.profiles.get(user))) {
        this.profiles.set(user, profile);
      }
    }
    this.onChange();
  }

  /** What is known from after `asOf` stays. */
  put(post: Post, asOf: number, setting: Setting): void {
    if (post.original) this.put(post.original, asOf, "embedded");
    const entry = this.entries.get(post.id);
    if (!entry) {
      const kept = new Optimistic(post, this.onChange);
      this.entries.set(post.id, { post: kept, bodyAt: asOf, stateAt: asOf });
      this.onChange();
      return;
    }
    if (asOf >= entry.bodyAt) {
      entry.bodyAt = asOf;
      entry.isGone = false;
      entry.post.confirm((old) =>
        withState({ ...post, original: originalOf(old, post, setting) }, stateOf(old)),
      );
    }
    this.putState(post.id, stateOf(post), asOf);
  }

  putState(id: string, state: Partial<ReturnType<typeof stateOf>>, asOf: number): void {
    const entry = this.entries.get(id);
    if (!entry || asOf < entry.stateAt || entry.post.isPending || entry.settling) return;
    entry.stateAt = asOf;
    entry.post.confirm((post) => withState(post, state));
  }

  /** Counts come only for a post that the user may see, which then is back. */
  setGone(id: string, isGone: boolean): void {
    const entry = this.entries.get(id);
    if (entry && (isGone || entry.isGone)) Object.assign(entry, { isGone, bodyAt: Date.now() });
    this.onChange();
  }

  async delete(postId: string): Promise<void> {
    const entry: Partial<Entry> = this.entries.get(postId) ?? {};
    try {
      entry.isDeleted = true;
      this.onChange();
      await this.feedd.deletePost({ postId });
    } catch (error) {
      entry.isDeleted = false;
      this.onChange();
      throw error;
    }
  }

  /** The post that likes go to. */
  subjectOf(id: string): string {
    const post = this.entries.get(id)?.post.value;
    return post?.repost_of && isPlainRepost(post) ? post.repost_of : id;
  }

  /**
   * feedd shows the user's like at once, but its count up to a second later. So nothing that it
   * says of either is taken until then, and the post is read again.
   */
  async change(
    id: string,
    change: Change<Post>,
    send: (confirmed: Post) => Promise<Change<Post> | undefined>,
  ): Promise<void> {
    if (!this.entries.has(id)) await this.read(id);
    const entry = this.entries.get(id) as Entry;
    try {
      await entry.post.attempt(change, send);
    } finally {
      clearTimeout(entry.settling);
      entry.settling = setTimeout(() => {
        entry.settling = undefined;
        entry.stateAt = Date.now() - LAG_MS;
        this.read(id).catch(() => {}); // a stream that resumes tells it too
      }, LAG_MS);
    }
  }

  keepOnly(ids: string[]): void {
    const kept = new Set(ids);
    for (const id of kept) kept.add(this.entries.get(id)?.post.value.repost_of ?? id);
    for (const [id, entry] of this.entries) {
      const isRecent = Math.max(entry.bodyAt, entry.stateAt) > Date.now() - 60_000;
      if (!kept.has(id) && !isRecent && !entry.post.isPending) this.entries.delete(id);
    }
    const authors = new Set([...this.entries.values()].map(({ post }) => post.value.author));
    const oldest = [...this.profiles.keys()].slice(0, -PROFILES_KEPT);
    for (const user of oldest) if (!authors.has(user)) this.profiles.delete(user);
  }

  private async read(postId: string): Promise<void> {
    const asOf = Date.now() - LAG_MS;
    const { profiles, ...post } = await this.feedd.getPost({ postId, with: [...WITH] });
    this.addProfiles(profiles);
    this.put(post, asOf, "alone");
  }
}
