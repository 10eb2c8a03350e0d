import type { Conversation, Message, NewMessage, Presence } from "../types.js";
import type { UnsentMessage } from "./outbox.js";
import type { StreamEvent } from "./stream.js";
import { BRIEFLY, type Loading, type Shared, View } from "./view.js";

export interface ChatState extends Loading {
  /** With each member's markers, which say what has been delivered and read. */
  conversation?: Conversation;
  /** Oldest first. `loadMore` adds earlier ones. */
  messages: Message[];
  /** The user's own, which follow those. */
  unsent: UnsentMessage[];
  typing: string[];
  presence: Record<string, Presence>;
  hasMore: boolean;
}

const PAGE_SIZE = 50;
const TYPING_AGAIN_MS = 10_000;
const TYPING_IDLE_MS = 4000;

/** A message only ever goes on to a later edit, or to its deletion. */
function isOutdated(message: Message, held?: Message): boolean {
  return (
    !!held?.deleted || (!!message.author && (message.edited_at ?? "") < (held?.edited_at ?? ""))
  );
}

/** One conversation. */
export class Chat extends View<ChatState> {
  override readonly also = "messages";
  private conversation?: Conversation;
  private held = new Map<number, Message>();
  private next: string | null = null;
  /** While there is a `next`, none below this seq has been read. */
  private floor = 0;
  private markers = new Map<string, { delivered: number; read: number }>();
  private presence = new Map<string, Presence>();
  private typists = new Map<string, ReturnType<typeof setTimeout>>();
  private typedAt = 0;
  private idle?: ReturnType<typeof setTimeout>;

  constructor(
    shared: Shared,
    private readonly conversationId: string,
  ) {
    super(shared);
  }

  /** Puts it into the outbox. If feedd refuses it, it stays among `unsent` with its `failure`. */
  send = (fields: NewMessage): Promise<void> => {
    this.stopTyping();
    return this.shared.outbox.add(this.conversationId, fields);
  };

  discard = (key: string): Promise<void> => this.shared.outbox.remove(key);

  /** Marks all that the state has. */
  markRead = async (): Promise<void> => {
    const { conversationId } = this;
    const read = this.getState().messages.at(-1)?.seq ?? 0;
    if (read <= (this.markers.get(this.shared.user)?.read ?? 0)) return;
    await this.shared.feedd.markConversation({ conversationId, read });
    this.mark(this.shared.user, { delivered: read, read });
  };

  /** Call it at each key. It tells the others now and then, and again when the keys have stopped. */
  type = (): void => {
    clearTimeout(this.idle);
    this.idle = setTimeout(() => this.stopTyping(), TYPING_IDLE_MS);
    if (Date.now() - this.typedAt < TYPING_AGAIN_MS) return;
    this.typedAt = Date.now();
    this.shared.feedd.startTyping({ conversationId: this.conversationId }, BRIEFLY).catch(() => {});
  };

  override hear({ name, data }: StreamEvent): void {
    if (name === "presence") this.presence.set(data.id, data);
    if (name === "conversation" && data.id === this.conversationId) void this.reload();
    if (data.conversation !== this.conversationId) return;
    if (name === "receipt") this.mark(data.user, data);
    if (name === "typing") this.setTyping(data.user, data.typing);
    if (name === "message") {
      this.setTyping(data.author, false);
      if (this.next === null || data.seq >= this.floor) this.keep(data);
    }
  }

  override looksAt(): string[] {
    const { group, members = [] } = this.conversation ?? {};
    return group ? [] : members.filter((member) => member !== this.shared.user);
  }

  protected build(): ChatState {
    const { user, outbox } = this.shared;
    const messages = [...this.held.values()].sort((a, b) => a.seq - b.seq);
    const isHeld = (key: string) =>
      messages.some((each) => each.key === key && each.author === user);
    const markers = this.conversation?.members.map((member) => [member, this.markers.get(member)]);
    return {
      conversation: this.conversation && {
        ...this.conversation,
        markers: Object.fromEntries(markers ?? []),
      },
      messages,
      unsent: outbox.waiting.filter(
        (each) => each.conversation === this.conversationId && !isHeld(each.key),
      ),
      typing: [...this.typists.keys()],
      presence: Object.fromEntries(this.presence),
      hasMore: this.next !== null,
      ...this.loadingState,
    };
  }

  /** It reads down to what it holds, unless many more have come since. */
  protected async load(): Promise<void> {
    const { conversationId } = this;
    const { profiles, ...conversation } = await this.shared.feedd.getConversation(
      { conversationId, with: "profiles" },
      BRIEFLY,
    );
    this.shared.posts.addProfiles(profiles);
    this.conversation = conversation;
    for (const [user, marker] of Object.entries(conversation.markers ?? {}))
      this.mark(user, marker);

    const [floor, pages] = [this.floor, this.held.size / PAGE_SIZE + 2];
    let [next, lowest] = await this.read(undefined);
    for (let count = 1; floor > 0 && next !== null && lowest > floor && count < pages; count++) {
      [next, lowest] = await this.read(next);
    }
    if (floor === 0 || lowest >= floor || next === null) [this.next, this.floor] = [next, lowest];
    for (const seq of this.held.keys())
      if (this.next !== null && seq < this.floor) this.held.delete(seq);
  }

  protected override async loadNext(): Promise<void> {
    if (this.next !== null) [this.next, this.floor] = await this.read(this.next);
  }

  protected override forget(): void {
    [this.conversation, this.held, this.next, this.floor] = [undefined, new Map(), null, 0];
  }

  private async read(cursor: string | undefined): Promise<[string | null, number]> {
    const query = { conversationId: this.conversationId, cursor, limit: PAGE_SIZE };
    const { messages, next } = await this.shared.feedd.getMessages(query, BRIEFLY);
    for (const message of messages) this.keep(message);
    return [next, messages.at(-1)?.seq ?? 1];
  }

  private keep(message: Message): void {
    if (!isOutdated(message, this.held.get(message.seq))) this.held.set(message.seq, message);
  }

  private mark(user: string, { delivered = 0, read = 0 }): void {
    const old = this.markers.get(user);
    if (old && old.delivered >= delivered && old.read >= read) return;
    this.markers.set(user, {
      delivered: Math.max(old?.delivered ?? 0, delivered),
      read: Math.max(old?.read ?? 0, read),
    });
    this.shared.changed();
  }

  private setTyping(user: string, on: boolean): void {
    clearTimeout(this.typists.get(user));
    this.typists.delete(user);
    if (on)
      this.typists.set(
        user,
        setTimeout(() => this.setTyping(user, false), TYPING_AGAIN_MS + TYPING_IDLE_MS),
      );
    this.shared.changed();
  }

  private stopTyping(): void {
    clearTimeout(this.idle);
    if (this.typedAt === 0) return;
    this.typedAt = 0;
    this.shared.feedd.stopTyping({ conversationId: this.conversationId }, BRIEFLY).catch(() => {});
  }
}
