import type { Conversation } from "../types.js";
import type { StreamEvent } from "./stream.js";
import { BRIEFLY, type Loading, View } from "./view.js";

export interface InboxState extends Loading {
  /** Latest first. */
  conversations: Conversation[];
  /** The unread messages of those. */
  unread: number;
  hasMore: boolean;
}

const PAGE_SIZE = 20;

/** The user's conversations. It also tells the senders what has been delivered. */
export class Inbox extends View<InboxState> {
  override readonly also = "messages";
  private conversations: Conversation[] = [];
  private next: string | null = null;
  private delivered = new Map<string, number>();

  /** A message can be on the stream before it is in the inbox. */
  override hear({ name, data }: StreamEvent): void {
    const isOwnReceipt = name === "receipt" && data.user === this.shared.user;
    if (name === "message" || name === "conversation" || isOwnReceipt) this.reloadTwice();
  }

  protected build(): InboxState {
    const { conversations } = this;
    const unread = conversations.reduce((sum, each) => sum + each.unread, 0);
    return { conversations, unread, hasMore: this.next !== null, ...this.loadingState };
  }

  protected async load(): Promise<void> {
    const found: Conversation[] = [];
    let next = await this.read(undefined, found);
    while (next !== null && found.length < this.conversations.length)
      next = await this.read(next, found);
    [this.conversations, this.next] = [found, next];
  }

  protected override async loadNext(): Promise<void> {
    const found = [...this.conversations];
    if (this.next !== null) this.next = await this.read(this.next, found);
    this.conversations = found;
  }

  private async read(cursor: string | undefined, found: Conversation[]): Promise<string | null> {
    const query = { cursor, limit: PAGE_SIZE, with: "profiles" } as const;
    const page = await this.shared.feedd.getConversations(query, BRIEFLY);
    this.shared.posts.addProfiles(page.profiles);
    for (const each of page.conversations) {
      if (!found.some(({ id }) => id === each.id)) found.push(each);
      this.markDelivered(each);
    }
    return page.next;
  }

  private markDelivered({ id, unread, last_message }: Conversation): void {
    const delivered = last_message?.seq ?? 0;
    if (unread === 0 || this.delivered.get(id) === delivered) return;
    this.delivered.set(id, delivered);
    this.shared.feedd
      .markConversation({ conversationId: id, delivered })
      .catch(() => this.delivered.delete(id));
  }
}
