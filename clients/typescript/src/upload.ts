import type { Feedd } from "./client.js";
import { asFeeddError } from "./errors.js";
import type { StoredFile } from "./types.js";

/** Small enough for a slow line, and larger only where a file would have too many. */
const CHUNK_SIZE = 1 << 20;
const CHUNKS_MAX = 10_000;
const AT_ONCE = 3;

export interface UploadOptions {
  path: string;
  /** Default: that of the blob. */
  type?: string;
  /** The version that this one follows. */
  base?: number;
  /** In bytes. What feedd has already counts as sent. */
  onProgress?(sent: number, size: number): void;
  signal?: AbortSignal;
  /** For a platform without `crypto.subtle`. It gives lower-case hex. */
  sha256?(bytes: ArrayBuffer): Promise<string>;
}

async function sha256(bytes: ArrayBuffer): Promise<string> {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return [...digest].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Sends only the chunks that feedd lacks, so calling it again resumes. */
export async function upload(
  feedd: Feedd,
  blob: Blob,
  options: UploadOptions,
): Promise<StoredFile> {
  const { path, base, signal, type = blob.type || undefined } = options;
  const step = blob.size > CHUNK_SIZE * CHUNKS_MAX ? 4 * CHUNK_SIZE : CHUNK_SIZE;
  const [chunks, pieces] = [[] as string[], new Map<string, Blob>()];
  for (let start = 0; start < blob.size && !signal?.aborted; start += step) {
    const piece = blob.slice(start, start + step);
    const hash = await (options.sha256 ?? sha256)(await piece.arrayBuffer());
    chunks.push(hash);
    pieces.set(hash, piece);
  }

  async function send(missing: string[]): Promise<void> {
    let sent = missing.reduce((sum, hash) => sum - (pieces.get(hash)?.size ?? 0), blob.size);
    options.onProgress?.(sent, blob.size);
    const work = async () => {
      for (let hash = missing.shift(); hash; hash = missing.shift()) {
        const bytes = pieces.get(hash) as Blob;
        await feedd.putChunk({ hash, bytes }, { signal });
        sent += bytes.size;
        options.onProgress?.(sent, blob.size);
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work)).finally(() => missing.splice(0));
  }

  for (let round = 0; ; round++) {
    try {
      const file = await feedd.saveFile({ path, type, base, chunks }, { signal });
      if (round === 0) options.onProgress?.(blob.size, blob.size);
      return file;
    } catch (error) {
      const missing = asFeeddError(error).problem?.missing;
      if (!missing || round === 3) throw error;
      await send(missing);
    }
  }
}
