import { TazunaError } from '../base/errors.ts';

/** What a caller can do about a failed request. */
export type KubeFailure =
  /** No usable answer, even after retries. */
  | 'unreachable'
  | 'unauthorized'
  /** RBAC says no. A refusal by admission is `rejected`. */
  | 'forbidden'
  /** The server does not serve the kind at that version. */
  | 'unknown-type'
  /** The object, or the namespace that a write names, does not exist. */
  | 'not-found'
  /** A stale `resourceVersion`, another UID, or a name that is taken. */
  | 'conflict'
  /** The change touches a field that cannot be updated; `fields` names it. */
  | 'immutable'
  /** An admission or conversion webhook could not be called. */
  | 'webhook-down'
  /** Validation or admission refused the object. */
  | 'rejected';

interface KubeErrorDetails {
  status?: number;
  fields?: string[];
  remedy?: string;
  cause?: unknown;
}

export class KubeError extends TazunaError {
  readonly failure: KubeFailure;
  readonly status: number | undefined;
  readonly fields: string[];

  constructor(failure: KubeFailure, message: string, { status, fields = [], remedy, cause }: KubeErrorDetails = {}) {
    super('cluster', message, { remedy, cause });
    this.failure = failure;
    this.status = status;
    this.fields = fields;
  }
}

export function failedWith(thrown: unknown, ...failures: KubeFailure[]): thrown is KubeError {
  return thrown instanceof KubeError && failures.includes(thrown.failure);
}

/** For `catch`: turns these failures into undefined, and throws anything else. */
export function ignoring(...failures: KubeFailure[]): (thrown: unknown) => undefined {
  return (thrown) => {
    if (!failedWith(thrown, ...failures)) throw thrown;
  };
}

/** For `catch`: like `ignoring`, for every failure of a request. */
export function ignoreKubeError(thrown: unknown): undefined {
  if (!(thrown instanceof KubeError)) throw thrown;
}
