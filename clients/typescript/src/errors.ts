import type { Schemas } from "./types.js";

export type ErrorCode = Schemas["Problem"]["code"] | "unreachable";

/** A call has failed. Programs can rely on `code`, and the message names the cause. */
export class FeeddError extends Error {
  override readonly name = "FeeddError";
  requestId?: string;
  /** In seconds. */
  retryAfter?: number;
  problem?: Schemas["Problem"];

  /** `status` is 0 if no answer has come. */
  constructor(
    readonly status: number,
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  /** Whether the same call may succeed later. If it was a write, it may have taken effect. */
  get isPassing(): boolean {
    return [0, 429, 502, 503, 504].includes(this.status);
  }
}

export function asFeeddError(cause: unknown): FeeddError {
  if (cause instanceof FeeddError) return cause;
  return new FeeddError(0, "unreachable", "feedd cannot be reached", { cause });
}

export async function errorOf(response: Response): Promise<FeeddError> {
  const { status, headers } = response;
  const text = await response.text();
  const problem: Schemas["Problem"] | undefined =
    headers.get("content-type") === "application/problem+json" ? JSON.parse(text) : undefined;
  const detail = problem?.detail ?? `the answer, with status ${status}, is not feedd's`;
  return Object.assign(new FeeddError(status, problem?.code ?? "unavailable", detail), {
    problem,
    requestId: headers.get("x-request-id") ?? undefined,
    retryAfter: Number(headers.get("retry-after")) || undefined,
  });
}
