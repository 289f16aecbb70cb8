/** The engine's progress log. The implementation redacts secrets, so callers need not. */
export interface Log {
  /** Whether `debug` lines are shown. Check it before building a costly message. */
  readonly debugEnabled: boolean;
  debug(message: string): void;
  info(message: string): void;
  warn(message: string): void;
  /** Shows what `key` is waiting for, replacing its earlier reason. `undefined` ends the wait. */
  waiting(key: string, reason: string | undefined): void;
}

/** Collects the values that no output may show. Register a value as soon as it is known. */
export interface SecretRegistry {
  add(value: string): void;
  /** The values so far, where the registry can list them. */
  values?(): Iterable<string>;
}
