import { asFeeddError, errorOf, FeeddError } from "./errors.js";
import { newKey, PAUSE_MAX_MS, pauseAfter, sleep } from "./time.js";

const TIMEOUT_MS = 30_000;

export interface Options {
  url: string;
  /** A JWT or a server key, or a function that gives a fresh JWT whenever one is needed. */
  token: string | (() => string | Promise<string>);
  /** How often a call that may succeed later is repeated. It still takes effect once. Default: 5. */
  retries?: number;
  /** For each attempt. Default: 30 seconds. */
  timeoutMs?: number;
  fetch?: typeof fetch;
  /** Whether that `fetch` gives a body as it arrives. Default: whether the global one does. */
  streams?: boolean;
}

export interface CallOptions {
  signal?: AbortSignal;
  /** Each POST gets a random one, unless this gives it another. */
  idempotencyKey?: string;
  retries?: number;
}

export type Query = Record<string, unknown>;

export interface Call extends CallOptions {
  method: string;
  path: string;
  query?: Query;
  json?: unknown;
  bytes?: BodyInit;
  /** Asks for the `Response`, whose body has not been read. */
  isRaw?: boolean;
}

/** Refuses what `fetch` would take for a step to another path. */
export function segment(name: unknown): string {
  if (name === undefined || name === null || /^\.{0,2}$/.test(String(name))) {
    throw new FeeddError(400, "invalid_request", `"${name}" cannot be part of a path`);
  }
  return encodeURIComponent(String(name));
}

/** A user id may have a comma, so those are repeated, and other lists are joined. */
function spell(query: Query): string {
  const pairs = Object.entries(query)
    .filter(([, value]) => value !== undefined && value !== null && String(value) !== "")
    .flatMap(([name, value]) =>
      (name === "id" || name === "presence" ? [value].flat() : [value]).map(
        (each) => `${name}=${encodeURIComponent(String(each))}`,
      ),
    );
  return pairs.length > 0 ? `?${pairs.join("&")}` : "";
}

export class Transport {
  private token?: Promise<string>;

  constructor(readonly options: Options) {}

  async send(call: Call): Promise<unknown> {
    const url = this.options.url.replace(/\/$/, "") + call.path + spell(call.query ?? {});
    const body = call.bytes ?? JSON.stringify(call.json);
    const headers: Record<string, string> = {};
    if (call.method === "POST") headers["Idempotency-Key"] = call.idempotencyKey ?? newKey();
    if (call.json !== undefined) headers["Content-Type"] = "application/json";

    let canRenew = typeof this.options.token === "function";
    for (let failures = 0; ; ) {
      this.token ??= this.fetchToken();
      const token = this.token;
      try {
        headers.Authorization = `Bearer ${await this.keepIfGiven(token)}`;
        return await this.attempt(call, url, { method: call.method, headers, body });
      } catch (cause) {
        if (call.signal?.aborted) throw call.signal.reason ?? cause;
        const error = asFeeddError(cause);
        if (error.status === 401 && this.token === token) this.token = undefined;
        if (error.status === 401 && canRenew) {
          canRenew = false;
          continue;
        }
        const isSpent = failures >= (call.retries ?? this.options.retries ?? 5);
        if (!error.isPassing || isSpent || 1000 * (error.retryAfter ?? 0) > PAUSE_MAX_MS)
          throw error;
        await sleep(pauseAfter(++failures, error), call.signal);
      }
    }
  }

  private async fetchToken(): Promise<string> {
    const { token } = this.options;
    if (typeof token === "string") return token;
    const waiting = new AbortController();
    const tooLate = sleep(this.options.timeoutMs ?? TIMEOUT_MS, waiting.signal);
    try {
      return await Promise.race([token(), tooLate.then(() => Promise.reject("it took too long"))]);
    } finally {
      waiting.abort();
    }
  }

  private async keepIfGiven(token: Promise<string>): Promise<string> {
    try {
      return await token;
    } catch (cause) {
      if (this.token === token) this.token = undefined;
      if (cause instanceof FeeddError) throw cause;
      throw new FeeddError(0, "unreachable", `cannot get a token: ${cause}`, { cause });
    }
  }

  private async attempt(call: Call, url: string, init: RequestInit): Promise<unknown> {
    const attempt = new AbortController();
    const abort = () => attempt.abort();
    const timer = setTimeout(abort, this.options.timeoutMs ?? TIMEOUT_MS);
    call.signal?.addEventListener("abort", abort);
    if (call.signal?.aborted) abort();
    let isHandedOver = false;
    try {
      const response = await (this.options.fetch ?? fetch)(url, {
        ...init,
        signal: attempt.signal,
      });
      if (!response.ok) throw await errorOf(response);
      isHandedOver = call.isRaw === true;
      if (isHandedOver) return response;
      return response.status === 204 ? undefined : await response.json();
    } finally {
      clearTimeout(timer);
      if (!isHandedOver) call.signal?.removeEventListener("abort", abort);
    }
  }
}
