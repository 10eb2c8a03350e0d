import type { Feedd } from "../client.js";
import { asFeeddError, type FeeddError } from "../errors.js";
import { pauseAfter, sleep } from "../time.js";
import type { Query } from "../transport.js";

export type Status = "connecting" | "live" | "offline";

export interface StreamEvent {
  name: string;
  // biome-ignore lint/suspicious/noExplicitAny: each name has a shape of its own
  data: any;
}

export interface Listener {
  onEvent(event: StreamEvent): void;
  /** Where the next connection is to resume. */
  position(): string | undefined;
  onPosition(id: string): void;
  onStatus(error?: FeeddError): void;
}

const SILENCE_MS = 50_000; // three heartbeats
const POLL_SECONDS = 3;

/** React Native's own `fetch` gives a body only once it has ended. */
function canStream(feedd: Feedd): boolean {
  return feedd.options.streams ?? new Response("").body !== undefined;
}

async function* textOf(response: Response): AsyncIterable<string> {
  if (!response.body) return yield await response.text();
  const reader = response.body.getReader();
  const decoder = new TextDecoder();
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    yield decoder.decode(read.value, { stream: true });
  }
}

/** Server-Sent Events as feedd writes them, with each field on one line. */
async function* blocksOf(response: Response): AsyncIterable<Record<string, string>> {
  let rest = "";
  for await (const text of textOf(response)) {
    const blocks = (rest + text).split("\n\n");
    rest = blocks.pop() ?? "";
    for (const block of blocks) {
      const lines = block.split("\n").map((line) => /^(\w*): ?(.*)$/s.exec(line)?.slice(1) ?? []);
      yield Object.fromEntries(lines);
    }
  }
}

/** One stream, which resumes from its last event until it is closed. */
export class Stream {
  status: Status = "connecting";
  private query: Query = {};
  private current = new AbortController();
  private isClosed = false;
  private heardAt = Date.now();

  constructor(
    private readonly feedd: Feedd,
    private readonly listener: Listener,
  ) {
    void Promise.resolve().then(() => this.run());
  }

  ask(query: Query): void {
    if (JSON.stringify(query) === JSON.stringify(this.query)) return;
    this.query = query;
    this.current.abort();
  }

  /** A connection can die in silence, above all while the device sleeps. */
  check(silenceMs = SILENCE_MS): void {
    if (Date.now() - this.heardAt < silenceMs) return;
    this.setStatus("offline");
    this.current.abort();
  }

  /** Ends a pause between attempts, or a connection that has missed a heartbeat. */
  wake(): void {
    this.check(this.status === "offline" ? 0 : SILENCE_MS / 2);
  }

  close(): void {
    this.isClosed = true;
    this.current.abort();
  }

  private async run(): Promise<void> {
    for (let failures = 0; !this.isClosed; ) {
      this.current = new AbortController();
      const { signal } = this.current;
      const began = Date.now();
      this.heardAt = began;
      try {
        await this.listen(signal);
        failures = Date.now() - began > 1000 ? 0 : failures + 1;
        if (failures > 0) await sleep(pauseAfter(failures), signal);
      } catch (cause) {
        if (signal.aborted) continue;
        const error = asFeeddError(cause);
        failures = this.status === "live" ? 0 : failures + 1;
        this.setStatus("offline", error);
        await sleep(pauseAfter(failures, error), signal);
      }
    }
  }

  private async listen(signal: AbortSignal): Promise<void> {
    const seconds = canStream(this.feedd) ? undefined : POLL_SECONDS;
    const query = { ...this.query, since: this.listener.position(), seconds };
    const response = await this.feedd.streamFeed(query, { signal, retries: 0 });
    for await (const { id, event, data } of blocksOf(response)) {
      if (signal.aborted) return;
      this.heardAt = Date.now();
      this.setStatus("live");
      if (id) this.listener.onPosition(id);
      if (event && data) this.listener.onEvent({ name: event, data: JSON.parse(data) });
    }
  }

  private setStatus(status: Status, error?: FeeddError): void {
    const before = this.status;
    this.status = status;
    if (before !== status || error) this.listener.onStatus(error);
  }
}
