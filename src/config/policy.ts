import type { JsonMap } from '../base/json.ts';
import type { ChangeAction } from '../contract/documents.ts';

export interface PolicyVariables extends JsonMap {
  object: JsonMap | null;
  oldObject: JsonMap | null;
  action: ChangeAction;
  manifest: string;
  environment: string;
}

/** `fault` says why the expression has no result. */
export type Verdict = { passes: boolean; fault?: undefined } | { fault: string; tooCostly?: true };

/** A policy that applies to the selected environment. */
export interface Policy {
  name: string;
  /** Each is `Kind` or `Kind.group`. Absent for every kind. */
  kinds?: string[];
  actions: ChangeAction[];
  message?: string;
  action: 'deny' | 'warn';
  /** Changes whenever the policy does. */
  hash: string;
  /** `observe` is called with the value of each part of the expression that is evaluated. */
  evaluate(variables: PolicyVariables, observe?: (value: unknown) => void): Verdict;
}
