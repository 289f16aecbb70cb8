export interface Deadline {
  timeoutMs: number;
  signal: AbortSignal;
}

/** Aborts `work` at the deadline and throws `timedOut()`. If `signal` aborts, throws its reason instead. */
export async function withDeadline(
  { timeoutMs, signal }: Deadline,
  work: (signal: AbortSignal) => Promise<void>,
  timedOut: () => Error,
): Promise<void> {
  signal.throwIfAborted();
  const expired = new AbortController();
  const timer = setTimeout(() => expired.abort(), timeoutMs);
  try {
    await work(AbortSignal.any([signal, expired.signal]));
  } catch (thrown) {
    signal.throwIfAborted();
    throw expired.signal.aborted ? timedOut() : thrown;
  } finally {
    clearTimeout(timer);
  }
}
