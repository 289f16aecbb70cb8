import type { Log } from '../../base/log.ts';
import type { Selection } from '../../config/selection.ts';
import type { Redactor } from '../../secrets/redaction/redactor.ts';

/** What the engine needs from the program that runs it. */
export interface RunContext {
  file: string;
  environment?: string;
  /** Such as `pr-12`. */
  preview?: string;
  selection: Selection;
  kubeconfig?: string;
  context?: string;
  env: NodeJS.ProcessEnv;
  log: Log;
  redactor: Redactor;
  signal: AbortSignal;
}
