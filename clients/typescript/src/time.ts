import type { FeeddError } from "./errors.js";

export const PAUSE_MAX_MS = 30_000;

/** Ends early if the signal aborts. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", end);
  });
}

/** At random, so that clients do not all come back at once. */
export function pauseAfter(failures: number, error?: FeeddError): number {
  const longest = Math.min(250 * 2 ** failures, PAUSE_MAX_MS / 3);
  return 1000 * (error?.retryAfter ?? 0) + longest * (0.5 + Math.random() / 2);
}

/** Unique enough for one user's writes. React Native has no `crypto`. */
export function newKey(): string {
  return [Date.now(), Math.random(), Math.random()].map((n) => n.toString(36)).join("");
}
