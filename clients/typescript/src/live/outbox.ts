import type { Feedd } from "../client.js";
import { asFeeddError, type ErrorCode } from "../errors.js";
import { newKey, pauseAfter, sleep } from "../time.js";
import type { Message, NewMessage } from "../types.js";

/** As `localStorage`, or React Native's `AsyncStorage`. */
export interface Storage {
  getItem(key: string): string | null | undefined | Promise<string | null>;
  setItem(key: string, value: string): unknown;
}

export interface UnsentMessage extends NewMessage {
  conversation: string;
  key: string;
  /** feedd has refused it. It stays until it is discarded. */
  failure?: { code: ErrorCode; message: string };
}

/**
 * Messages that feedd has not confirmed. They are stored first, and then sent in order, however
 * long that takes. Each has a key, so none is doubled, even if two tabs send it.
 */
export class Outbox {
  waiting: UnsentMessage[] = [];
  private saving: Promise<unknown> = Promise.resolve();
  private pause?: AbortController;
  private isSending = false;
  private hasLoaded = false;

  constructor(
    private readonly feedd: Feedd,
    private readonly name: string,
    private readonly storage: Storage | undefined,
    private readonly onChange: (sent?: Message) => void,
  ) {
    if (storage) this.change((waiting) => waiting).catch(() => {});
  }

  /** Ends once it is stored. */
  add(conversation: string, fields: NewMessage): Promise<void> {
    const message = { ...fields, conversation, key: String(fields.key ?? newKey()) };
    return this.change((waiting) => [...waiting.filter(({ key }) => key !== message.key), message]);
  }

  remove(key: string): Promise<void> {
    return this.change((waiting) => waiting.filter((each) => each.key !== key));
  }

  wake(): void {
    this.pause?.abort();
  }

  /** What is stored may also have another tab's messages, or those of an earlier visit. */
  private async change(edit: (waiting: UnsentMessage[]) => UnsentMessage[]): Promise<void> {
    this.waiting = edit(this.waiting);
    this.onChange();
    const saved = this.saving.then(async () => {
      if (!this.storage) return;
      const stored = edit(JSON.parse((await this.storage.getItem(this.name)) ?? "[]"));
      await this.storage.setItem(this.name, JSON.stringify(stored));
      if (!this.hasLoaded) {
        const own = this.waiting.filter(({ key }) => !stored.some((each) => each.key === key));
        [this.waiting, this.hasLoaded] = [[...stored, ...own], true];
        this.onChange();
      }
    });
    this.saving = saved.catch(() => {}).then(() => void this.send());
    await saved;
  }

  private async send(): Promise<void> {
    if (this.isSending) return;
    this.isSending = true;
    for (let failures = 0; ; ) {
      const next = this.waiting.find(({ failure }) => !failure);
      if (!next) break;
      const { conversation: conversationId, ...fields } = next;
      try {
        this.onChange(await this.feedd.sendMessage({ conversationId, ...fields }, { retries: 0 }));
        failures = 0;
        this.remove(next.key).catch(() => {});
      } catch (cause) {
        const error = asFeeddError(cause);
        if (error.isPassing || error.status === 401 || error.status >= 500) {
          this.pause = new AbortController();
          await sleep(pauseAfter(++failures, error), this.pause.signal);
        } else {
          const failed = { ...next, failure: { code: error.code, message: error.message } };
          this.change((all) => all.map((each) => (each.key === next.key ? failed : each))).catch(
            () => {},
          );
        }
      }
    }
    this.isSending = false;
  }
}
