import type { Feedd } from "../client.js";
import { asFeeddError, type FeeddError } from "../errors.js";
import { pauseAfter, sleep } from "../time.js";
import type { Outbox } from "./outbox.js";
import { LAG_MS, type LivePost, type Posts } from "./posts.js";
import type { StreamEvent } from "./stream.js";

export interface Observable<State> {
  /** It is the same object until something in it changes. */
  getState: () => State;
  /** A view is kept current while it has a listener. Gives the function that ends this one. */
  subscribe: (listener: (state: State) => void) => () => void;
}

export interface Loading {
  /** Nothing has been read yet, or more is being read. */
  loading: boolean;
  /** Why the last read failed. If that may pass, the view tries again by itself. */
  error?: FeeddError;
}

/** What all views of one `Live` share. */
export interface Shared {
  readonly feedd: Feedd;
  readonly user: string;
  readonly posts: Posts;
  readonly drafts: Set<LivePost>;
  readonly outbox: Outbox;
  /** It rises with each call of `changed`. */
  readonly version: number;
  changed(): void;
  activate(view: View<object>): void;
}

function isAlike(a: unknown, b: unknown, depth: number): boolean {
  if (a === b) return true;
  if (depth === 0 || !a || !b || typeof a !== "object" || typeof b !== "object") return false;
  const [these, those] = [Object.entries(a), Object.entries(b)];
  return (
    these.length === those.length &&
    these.every(
      ([key, value], n) => key === those[n]?.[0] && isAlike(value, those[n][1], depth - 1),
    )
  );
}

/** Something on the screen. Its reads run one at a time. */
export abstract class View<State extends object> implements Observable<State> {
  /** The further events that it needs from the stream. */
  readonly also?: string;
  protected error?: FeeddError;
  private hasLoaded = false;
  private isLoadingMore = false;
  private listeners = new Set<{ call(state: State): void; told?: State }>();
  private cached?: { version: number; state: State };
  private queue: Promise<void> = Promise.resolve();
  private nextReload?: Promise<void>;
  private failures = 0;
  private timer?: ReturnType<typeof setTimeout>;

  constructor(protected readonly shared: Shared) {}

  get isActive(): boolean {
    return this.listeners.size > 0;
  }

  getState = (): State => {
    const { version } = this.shared;
    if (this.cached?.version !== version) {
      const [old, state] = [this.cached?.state, this.build()];
      this.cached = { version, state: old && isAlike(old, state, 3) ? old : state };
    }
    return this.cached.state;
  };

  subscribe = (call: (state: State) => void): (() => void) => {
    const listener = { call };
    this.listeners.add(listener);
    if (this.listeners.size === 1) {
      this.shared.activate(this);
      void this.reload();
    }
    this.shared.changed();
    return () => {
      this.listeners.delete(listener);
      if (!this.isActive) clearTimeout(this.timer);
      this.shared.changed();
    };
  };

  /** Reads again all that it holds. A failure goes into the state. */
  reload = (): Promise<void> => {
    this.nextReload ??= this.enqueue((asOf) => {
      this.nextReload = undefined;
      clearTimeout(this.timer);
      return this.load(asOf);
    });
    return this.nextReload;
  };

  /** @internal Ends once a read has succeeded, or no longer can. */
  async reloadUntilCurrent(): Promise<void> {
    await this.reload();
    while (this.failures > 0 && this.isActive) await sleep(LAG_MS);
  }

  loadMore = async (): Promise<void> => {
    if (this.isLoadingMore) return;
    this.isLoadingMore = true;
    this.shared.changed();
    await this.enqueue((asOf) => this.loadNext(asOf));
    this.isLoadingMore = false;
    this.shared.changed();
  };

  /** @internal */
  tell(): void {
    for (const listener of [...this.listeners]) {
      const state = this.getState();
      if (listener.told === state || !this.listeners.has(listener)) continue;
      listener.told = state;
      listener.call(state);
    }
  }

  /** @internal Each event of the shared stream. */
  hear(_event: StreamEvent): void {}

  /** @internal The users whose presence it shows. */
  looksAt(): string[] {
    return [];
  }

  /** @internal The posts that it shows, in their order. */
  shownIds(): string[] {
    return [];
  }

  /** @internal Those, and all others that it needs. */
  heldIds(): string[] {
    return this.shownIds();
  }

  /** @internal Whether it would show the user's new post. */
  shows(_draft: LivePost): boolean {
    return false;
  }

  protected abstract build(): State;
  protected abstract load(asOf: number): Promise<void>;
  protected async loadNext(_asOf: number): Promise<void> {}

  /** What it holds is no longer the user's to see. */
  protected forget(): void {}

  protected get loadingState(): Loading {
    return { loading: (!this.hasLoaded && !this.error) || this.isLoadingMore, error: this.error };
  }

  /** The stream has told of a change, which the process that answers may not know yet. */
  protected reloadTwice(): void {
    void this.reload().then(() => this.error ?? this.reloadLater(LAG_MS));
  }

  protected reloadLater(ms: number): void {
    clearTimeout(this.timer);
    if (this.isActive) this.timer = setTimeout(this.reload, ms);
  }

  private enqueue(read: (asOf: number) => Promise<void>): Promise<void> {
    this.queue = this.queue.then(async () => {
      try {
        await read(Date.now() - LAG_MS);
        [this.hasLoaded, this.error, this.failures] = [true, undefined, 0];
      } catch (cause) {
        this.error = asFeeddError(cause);
        this.failures = [400, 403, 404, 410].includes(this.error.status) ? 0 : this.failures + 1;
        if (this.failures > 0) this.reloadLater(pauseAfter(this.failures, this.error));
        else this.forget();
      }
      this.shared.changed();
    });
    return this.queue;
  }
}

/** A view tries again by itself, and shows the failure meanwhile. */
export const BRIEFLY = { retries: 1 };

/** The events after which the reader may be shown other things than before. */
export const changesAccess = ({ name }: StreamEvent) =>
  name === "retract" || name === "earlier" || name === "refresh";
