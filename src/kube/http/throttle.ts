import { cancellation } from '../waiting.ts';

interface Waiter {
  signal: AbortSignal;
  resolve(): void;
  reject(error: unknown): void;
}

/** Bounds the requests in flight. The bound halves when the server pushes back, and then creeps up again. */
export class Throttle {
  readonly #ceiling: number;
  readonly #waiters = new Set<Waiter>();
  /** One listener per signal, however many thousands wait on it. */
  readonly #observed = new WeakSet<AbortSignal>();
  #limit: number;
  #running = 0;

  constructor(ceiling: number) {
    this.#ceiling = ceiling;
    this.#limit = ceiling;
  }

  async run<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
    if (signal.aborted) throw cancellation(signal);
    if (this.#hasRoom() && this.#waiters.size === 0) this.#running++;
    else await this.#wait(signal);
    try {
      return await work();
    } finally {
      this.#running--;
      this.#limit = Math.min(this.#ceiling, this.#limit + 1 / this.#limit);
      this.#admit();
    }
  }

  slowDown(): void {
    this.#limit = Math.max(1, this.#limit / 2);
  }

  /** Fails what has not started yet: all of it, or that which waits on `signal`. */
  failWaiting(error: unknown, signal?: AbortSignal): void {
    for (const waiter of this.#waiters) {
      if (signal && waiter.signal !== signal) continue;
      this.#waiters.delete(waiter);
      waiter.reject(error);
    }
  }

  #hasRoom(): boolean {
    return this.#running + 1 <= this.#limit;
  }

  #wait(signal: AbortSignal): Promise<void> {
    if (!this.#observed.has(signal)) {
      this.#observed.add(signal);
      signal.addEventListener('abort', () => this.failWaiting(cancellation(signal), signal), { once: true });
    }
    return new Promise((resolve, reject) => this.#waiters.add({ signal, resolve, reject }));
  }

  #admit(): void {
    for (const waiter of this.#waiters) {
      if (!this.#hasRoom()) return;
      this.#waiters.delete(waiter);
      this.#running++;
      waiter.resolve();
    }
  }
}
