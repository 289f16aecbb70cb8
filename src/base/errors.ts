/** What kind of failure it was. Part of the JSON documents: add codes, never rename one. */
export type ErrorCode =
  | 'usage'
  | 'config'
  | 'context-guard'
  | 'no-cluster'
  | 'cluster'
  | 'missing-tool'
  | 'render'
  | 'secret'
  | 'plan'
  | 'state'
  | 'locked'
  | 'destructive'
  | 'not-reviewed'
  | 'superseded'
  | 'preflight'
  | 'policy'
  | 'frozen'
  | 'preview'
  | 'preview-limit'
  | 'apply'
  | 'not-green'
  | 'cancelled'
  | 'github'
  | 'internal';

/** One finding: what is wrong, where, and what to do. */
export interface Problem {
  severity: 'error' | 'warning';
  message: string;
  remedy?: string;
  /** The change that the server refused, redacted, as a unified diff. */
  diff?: string;
  /** Relative to the working directory. Lines and columns count from 1. */
  file?: string;
  line?: number;
  column?: number;
}

/** A failure as the JSON documents carry it. */
export interface ErrorReport {
  code: ErrorCode;
  message: string;
  remedy?: string;
  problems?: Problem[];
}

interface ErrorDetails {
  remedy?: string;
  problems?: Problem[];
  cause?: unknown;
}

/** A failure that the user can act on. Anything else that is thrown is a bug. */
export class TazunaError extends Error {
  readonly code: ErrorCode;
  readonly remedy: string | undefined;
  readonly problems: Problem[] | undefined;

  constructor(code: ErrorCode, message: string, { remedy, problems, cause }: ErrorDetails = {}) {
    super(message, { cause });
    this.code = code;
    this.remedy = remedy;
    this.problems = problems;
  }
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

export function reportOf(thrown: unknown): ErrorReport {
  if (!(thrown instanceof TazunaError)) {
    return { code: 'internal', message: messageOf(thrown), remedy: 'This is a bug in tazuna. Please report it.' };
  }
  const { code, message, remedy, problems } = thrown;
  return { code, message, ...(remedy ? { remedy } : {}), ...(problems ? { problems } : {}) };
}

/** `file:line:column`, as far as it is known. */
export function describePosition({ file, line, column }: Problem): string {
  return file ? [file, line, line && column].filter(Boolean).join(':') : '';
}
