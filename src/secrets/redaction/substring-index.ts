const WINDOW = 4;
const WINDOWS_TRIED = 64;

interface Entry<T> {
  text: string;
  /** Where in `text` the window that indexes it starts. */
  offset: number;
  tag: T;
}

/** The last four characters, seven bits of each: small enough for V8 to keep unboxed. */
function roll(hash: number, code: number): number {
  return ((hash << 7) | (code & 0x7f)) & 0xfffffff;
}

/**
 * Finds many strings in one pass over a text. Each is indexed by its least used four-character window, so that strings
 * with a common prefix do not share a bucket. Strings can be added between searches without a rebuild.
 */
export class SubstringIndex<T> {
  readonly #buckets = new Map<number, Entry<T>[]>();

  /** `text` has at least four characters. */
  add(text: string, tag: T): void {
    let best = { hash: 0, offset: 0, bucketSize: Number.POSITIVE_INFINITY };
    let hash = 0;
    // From the end, where generated values differ most.
    for (let at = Math.max(0, text.length - WINDOWS_TRIED), read = 1; at < text.length; at++, read++) {
      hash = roll(hash, text.charCodeAt(at));
      const bucketSize = this.#buckets.get(hash)?.length ?? 0;
      if (read >= WINDOW && bucketSize <= best.bucketSize) best = { hash, offset: at + 1 - WINDOW, bucketSize };
    }
    const bucket = this.#buckets.get(best.hash) ?? [];
    bucket.push({ text, offset: best.offset, tag });
    this.#buckets.set(best.hash, bucket);
  }

  /** Reports every occurrence, overlapping ones included, in no particular order. */
  search(text: string, found: (start: number, end: number, tag: T) => void): void {
    if (this.#buckets.size === 0) return;
    let hash = 0;
    for (let at = 0; at < text.length; at++) {
      hash = roll(hash, text.charCodeAt(at));
      const bucket = this.#buckets.get(hash);
      if (!bucket) continue;
      for (const entry of bucket) {
        const start = at + 1 - WINDOW - entry.offset;
        const end = start + entry.text.length;
        // On long strings, comparing a slice is many times faster than `startsWith`.
        if (start >= 0 && text.slice(start, end) === entry.text) found(start, end, entry.tag);
      }
    }
  }
}
