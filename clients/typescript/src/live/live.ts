import type { Feedd } from "../client.js";
import { newKey } from "../time.js";
import type { BriefProfile, NewPost, Post } from "../types.js";
import { Badge, Bell } from "./bell.js";
import { setLiked, setReaction, setReposted, setVote } from "./choices.js";
import { Chat } from "./conversation.js";
import { Feed, type FeedOptions } from "./feed.js";
import type { FeedName } from "./feed_name.js";
import { Inbox } from "./inbox.js";
import type { Storage } from "./outbox.js";
import { Person } from "./person.js";
import type { LivePost } from "./posts.js";
import { Store } from "./store.js";
import type { Status } from "./stream.js";
import { Thread } from "./thread.js";
import { type Observable, View } from "./view.js";

export interface LiveOptions {
  /** Where unsent messages outlast the page, such as `localStorage`. */
  storage?: Storage;
}

class Connection extends View<{ status: Status }> {
  protected build() {
    return { status: (this.shared as Store).streams.status };
  }

  protected async load(): Promise<void> {}
}

/**
 * One user's feeds, threads and notifications, kept current over one stream.
 *
 * What the user does shows at once. If feedd refuses it, or cannot be reached after the client's
 * retries, it is taken back and the promise rejects.
 */
export class Live {
  private readonly store: Store;

  /** `user` is the one whose token the client has. */
  constructor(
    readonly feedd: Feedd,
    readonly user: string,
    options: LiveOptions = {},
  ) {
    this.store = new Store(feedd, user, options.storage);
  }

  feed(name: FeedName = "home", options: FeedOptions = {}): Feed {
    return this.store.view(["feed", name, options], () => new Feed(this.store, name, options));
  }

  thread(postId: string): Thread {
    return this.store.view(["thread", postId], () => new Thread(this.store, postId));
  }

  bell(): Bell {
    return this.store.view("bell", () => new Bell(this.store));
  }

  badge(): Badge {
    return this.store.view("badge", () => new Badge(this.store));
  }

  person(userId: string): Person {
    return this.store.view(["person", userId], () => new Person(this.store, userId));
  }

  inbox(): Inbox {
    return this.store.view("inbox", () => new Inbox(this.store));
  }

  conversation(id: string): Chat {
    return this.store.view(["conversation", id], () => new Chat(this.store, id));
  }

  connection(): Observable<{ status: Status }> {
    return this.store.view("connection", () => new Connection(this.store));
  }

  /** Of a user whom some view has named. */
  profileOf(userId: string): BriefProfile | undefined {
    return this.store.posts.profileOf(userId);
  }

  /** Where over 100 posts are shown, counts are kept current for those around this one. */
  lookAt(postId: string): void {
    this.store.streams.focus = postId;
    this.store.streams.update();
  }

  /** Checks the connection now. A browser needs no such call, but an app that resumes does. */
  wake(): void {
    this.store.wake();
  }

  async publish(fields: NewPost): Promise<Post> {
    const key = String(fields.key ?? newKey());
    const draft = this.draftOf(fields, key);
    this.store.drafts.add(draft);
    this.store.changed();
    const drop = () => {
      this.store.drafts.delete(draft);
      this.store.changed();
    };
    try {
      const post = await this.feedd.createPost({ ...fields, key });
      const views = this.store.views().filter((view) => view.shows(draft));
      void Promise.all(views.map((view) => view.reloadUntilCurrent())).then(drop);
      return post;
    } catch (error) {
      drop();
      throw error;
    }
  }

  async edit(postId: string, fields: Pick<NewPost, "text" | "data">): Promise<void> {
    await this.store.posts.change(
      postId,
      (post) => ({ ...post, ...fields }),
      async () => {
        const { text, data, edited_at } = await this.feedd.editPost({ postId, ...fields });
        return (post) => ({ ...post, text, data, edited_at });
      },
    );
  }

  delete(postId: string): Promise<void> {
    return this.store.posts.delete(postId);
  }

  like(id: string, on = true): Promise<void> {
    const postId = this.store.posts.subjectOf(id);
    const send = () => this.feedd[on ? "like" : "unlike"]({ postId });
    return this.store.posts.change(postId, setLiked(on), send);
  }

  repost(id: string, on = true): Promise<void> {
    const postId = this.store.posts.subjectOf(id);
    return this.store.posts.change(postId, setReposted(on ? "pending" : null), async (post) => {
      if (on) return setReposted((await this.feedd.createPost({ repost_of: postId })).id);
      if (post.reposted) await this.delete(post.reposted);
      return undefined;
    });
  }

  react(id: string, kind: string, on = true): Promise<void> {
    const postId = this.store.posts.subjectOf(id);
    const send = () => this.feedd[on ? "react" : "unreact"]({ postId, kind });
    return this.store.posts.change(postId, setReaction(kind, on), send);
  }

  vote(id: string, option: number): Promise<void> {
    const postId = this.store.posts.subjectOf(id);
    const send = () => this.feedd.vote({ postId, option });
    return this.store.posts.change(postId, setVote(option), send);
  }

  bookmark(id: string, on = true): Promise<void> {
    const postId = this.store.posts.subjectOf(id);
    const send = () => this.feedd[on ? "bookmark" : "unbookmark"]({ postId });
    return this.store.posts.change(postId, (post) => ({ ...post, bookmarked: on }), send);
  }

  private draftOf(fields: NewPost, key: string): LivePost {
    const { text = "", data = {}, topics, audience, comment, poll } = fields;
    const [reply_to, repost_of] = [fields.reply_to, fields.repost_of].map((name) =>
      typeof name === "string" ? this.store.posts.subjectOf(name) : undefined,
    );
    return {
      ...{ id: `pending-${key}`, author: this.user, key, text, data, topics, audience, comment },
      ...{ reply_to, repost_of, original: this.store.posts.get(repost_of ?? "") },
      group: fields.group?.toString() ?? this.store.posts.get(reply_to ?? "")?.group,
      poll: poll && { ...poll, votes: poll.options.map(() => 0) },
      created_at: new Date().toISOString(),
      counts: { likes: 0, replies: 0, reposts: 0 },
      profile: this.profileOf(this.user),
      quote: repost_of !== undefined,
      pending: true,
    };
  }
}
