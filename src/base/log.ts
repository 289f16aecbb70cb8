/** Where the engine talks while it works. The implementation redacts, so callers need not. */
export interface Log {
  /** Whether `debug` lines are shown, for callers that must work to produce them. */
  readonly debugEnabled: boolean;
  debug(message: string): void;
  info(message: string): void;
  warn(message: string): void;
  /** Says what `key` is waiting for, until it is called again; `undefined` ends the wait. */
  waiting(key: string, reason: string | undefined): void;
}

/** Collects the values that no output may show. Register a value as soon as it is known. */
export interface SecretRegistry {
  add(value: string): void;
  /** The values so far, where the registry can list them. */
  values?(): Iterable<string>;
}
