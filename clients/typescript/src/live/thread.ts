import type { Schemas } from "../types.js";
import { type LivePost, WITH } from "./posts.js";
import type { StreamEvent } from "./stream.js";
import { BRIEFLY, changesAccess, type Loading, type Shared, View } from "./view.js";

export interface ThreadEntry {
  id: string;
  /** 1 for a direct reply, and 0 for the post itself and those above it. */
  depth: number;
  /** Missing where the post is gone or unseen, but has replies that show. */
  post?: LivePost;
}

export interface ThreadState extends Loading {
  ancestors: ThreadEntry[];
  focus?: ThreadEntry;
  /** In reading order. */
  replies: ThreadEntry[];
  hasMore: boolean;
}

interface Place {
  id: string;
  depth: number;
  isShown: boolean;
}

const PAGE_SIZE = 50;

export class Thread extends View<ThreadState> {
  private above: Place[] = [];
  private below: Place[] = [];
  private next: string | null = null;
  /** Each post's count of replies when it was read. Another means that the thread has changed. */
  private replyCounts = new Map<string, number>();

  constructor(
    shared: Shared,
    private readonly postId: string,
  ) {
    super(shared);
  }

  override hear(event: StreamEvent): void {
    if (changesAccess(event) || (event.name === "gone" && this.replyCounts.delete(event.data.id))) {
      this.reloadTwice();
    }
    const count = this.replyCounts.get(event.data.id);
    if (count !== undefined && event.data.counts && event.data.counts.replies !== count) {
      this.replyCounts.set(event.data.id, event.data.counts.replies);
      this.reloadTwice();
    }
  }

  override shownIds(): string[] {
    return [...this.above, ...this.below].flatMap(({ id, isShown }) => (isShown ? id : []));
  }

  override shows(draft: LivePost): boolean {
    return [...this.above.slice(-1), ...this.below].some(({ id }) => id === draft.reply_to);
  }

  protected build(): ThreadState {
    const entryOf = ({ id, depth, isShown }: Place): ThreadEntry => ({
      id,
      depth,
      post: isShown ? this.shared.posts.get(id) : undefined,
    });
    const ancestors = this.above.map(entryOf);
    const tree = [...ancestors.splice(-1), ...this.below.map(entryOf)];
    for (const draft of this.shared.drafts) {
      const at = tree.findIndex(({ id }) => id === draft.reply_to);
      const isKnown = tree.some(
        ({ post }) => post?.key === draft.key && post?.author === draft.author,
      );
      if (at < 0 || isKnown) continue;
      const depth = (tree[at]?.depth ?? 0) + 1;
      const end = tree.findIndex((entry, n) => n > at && entry.depth < depth);
      tree.splice(end < 0 ? tree.length : end, 0, { id: draft.id, depth, post: draft });
    }
    const [focus, ...replies] = tree;
    return { ancestors, focus, replies, hasMore: this.next !== null, ...this.loadingState };
  }

  protected async load(asOf: number): Promise<void> {
    let page = await this.read(undefined);
    const above = [...page.ancestors, page.post].map((each) => this.keep(each, asOf));
    const below = page.posts.map((each) => this.keep(each, asOf));
    while (page.next !== null && (below.length < this.below.length || this.wasWhole(below))) {
      page = await this.read(page.next);
      below.push(...page.posts.map((each) => this.keep(each, asOf)));
    }
    [this.above, this.below, this.next] = [above, below, page.next];
  }

  protected override async loadNext(asOf: number): Promise<void> {
    if (this.next === null) return;
    const page = await this.read(this.next);
    this.below.push(...page.posts.map((each) => this.keep(each, asOf)));
    this.next = page.next;
  }

  protected override forget(): void {
    [this.above, this.below, this.next] = [[], [], null];
  }

  /** A thread that was read to its end stays so, unless it has grown by over a page. */
  private wasWhole(below: Place[]): boolean {
    const hasRead = this.above.length > 0;
    return hasRead && this.next === null && below.length < this.below.length + PAGE_SIZE;
  }

  private async read(cursor: string | undefined): Promise<Schemas["Thread"]> {
    const query = { postId: this.postId, cursor, limit: PAGE_SIZE, with: [...WITH] };
    const page = await this.shared.feedd.getThread(query, BRIEFLY);
    this.shared.posts.addProfiles(page.profiles);
    return page;
  }

  private keep({ depth = 0, ...post }: Schemas["ThreadPost"], asOf: number): Place {
    if ("author" in post) {
      this.shared.posts.put(post, asOf, "alone");
      this.replyCounts.set(post.id, post.counts.replies);
    }
    return { id: post.id, depth, isShown: "author" in post };
  }
}
