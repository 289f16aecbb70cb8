import pLimit, { type LimitFunction } from 'p-limit';
import { cancellation } from '../waiting.ts';

/** Limits the requests in flight. The limit halves when the server answers 429, and then slowly rises again. */
export class Throttle {
  readonly #ceiling: number;
  readonly #queue: LimitFunction;
  readonly #waiters = new Set<{ signal: AbortSignal; reject(error: unknown): void }>();
  /** Each signal gets one abort listener, although thousands of requests may wait on it. */
  readonly #observed = new WeakSet<AbortSignal>();
  #limit: number;

  constructor(ceiling: number) {
    this.#ceiling = ceiling;
    this.#limit = ceiling;
    this.#queue = pLimit(ceiling);
  }

  async run<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
    if (signal.aborted) throw cancellation(signal);
    if (!this.#observed.has(signal)) {
      this.#observed.add(signal);
      signal.addEventListener('abort', () => this.failWaiting(cancellation(signal), signal), { once: true });
    }
    return new Promise((resolve, reject) => {
      const waiter = { signal, reject };
      this.#waiters.add(waiter);
      void this.#queue(async () => {
        if (!this.#waiters.delete(waiter)) return;
        await work().then(resolve, reject);
        this.#setLimit(this.#limit + 1 / this.#limit);
      });
    });
  }

  slowDown(): void {
    this.#setLimit(this.#limit / 2);
  }

  /** Rejects the requests that have not started: all of them, or only those that use `signal`. */
  failWaiting(error: unknown, signal?: AbortSignal): void {
    for (const waiter of this.#waiters) {
      if (signal && waiter.signal !== signal) continue;
      this.#waiters.delete(waiter);
      waiter.reject(error);
    }
  }

  #setLimit(limit: number): void {
    this.#limit = Math.max(1, Math.min(this.#ceiling, limit));
    this.#queue.concurrency = Math.floor(this.#limit);
  }
}
