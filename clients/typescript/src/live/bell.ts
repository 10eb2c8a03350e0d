import type { Notification } from "../types.js";
import { type LivePost, WITH } from "./posts.js";
import type { StreamEvent } from "./stream.js";
import { BRIEFLY, changesAccess, type Loading, View } from "./view.js";

/** The number of unseen notifications, without their list. */
export class Badge extends View<{ unseen: number }> {
  override readonly also = "notifications";
  private unseen = 0;
  private heardAt = 0;

  override hear({ name, data }: StreamEvent): void {
    if (name === "unseen") [this.unseen, this.heardAt] = [data.unseen, Date.now()];
  }

  protected build() {
    return { unseen: this.unseen };
  }

  protected async load(asOf: number): Promise<void> {
    const { unseen } = await this.shared.feedd.getBadge({}, BRIEFLY);
    if (this.heardAt < asOf) this.unseen = unseen;
  }
}

export interface LiveNotification extends Notification {
  post?: LivePost;
}

export interface BellState extends Loading {
  notifications: LiveNotification[];
  unseen: number;
  hasMore: boolean;
}

const PAGE_SIZE = 20;

/** It reads the list again at each change, since only a page can be marked as seen. */
export class Bell extends View<BellState> {
  override readonly also = "notifications";
  private notifications: Notification[] = [];
  private unseen = 0;
  private next: string | null = null;
  private newer?: string;

  /** Marks those that the state has, and none that has come since. */
  markSeen = async (): Promise<void> => {
    if (this.newer === undefined || this.unseen === 0) return;
    await this.shared.feedd.markSeen({ until: this.newer });
    await this.reload();
  };

  markRead = async (notificationId: string): Promise<void> => {
    await this.shared.feedd.markRead({ notificationId });
    await this.reload();
  };

  override hear(event: StreamEvent): void {
    const isOwn = ["notification", "withdraw", "unseen"].includes(event.name);
    if (isOwn || changesAccess(event)) void this.reload();
  }

  override shownIds(): string[] {
    return this.notifications.flatMap(({ post }) => post?.id ?? []);
  }

  protected build(): BellState {
    const notifications = this.notifications.flatMap((each) => {
      const post = each.post && this.shared.posts.get(each.post.id);
      return each.post && !post ? [] : { ...each, post };
    });
    return {
      notifications,
      unseen: this.unseen,
      hasMore: this.next !== null,
      ...this.loadingState,
    };
  }

  protected async load(asOf: number): Promise<void> {
    const first = await this.read(undefined, asOf);
    let { notifications, next } = first;
    while (next !== null && notifications.length < this.notifications.length) {
      const page = await this.read(next, asOf);
      [notifications, next] = [[...notifications, ...page.notifications], page.next];
    }
    [this.notifications, this.next] = [notifications, next];
    [this.unseen, this.newer] = [first.unseen, first.newer];
  }

  protected override async loadNext(asOf: number): Promise<void> {
    if (this.next === null) return;
    const page = await this.read(this.next, asOf);
    const known = new Set(this.notifications.map(({ id }) => id));
    this.notifications.push(...page.notifications.filter(({ id }) => !known.has(id)));
    this.next = page.next;
  }

  private async read(cursor: string | undefined, asOf: number) {
    const query = { cursor, limit: PAGE_SIZE, with: [...WITH] };
    const page = await this.shared.feedd.getNotifications(query, BRIEFLY);
    this.shared.posts.addProfiles(page.profiles);
    for (const { post } of page.notifications) if (post) this.shared.posts.put(post, asOf, "alone");
    if (page.partial) this.reloadLater(2000);
    return page;
  }
}
