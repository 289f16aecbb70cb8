import { type Json, type JsonMap, stringAt } from '../../base/json.ts';
import type { KubeObject } from '../object.ts';

export interface Readiness {
  /** `failed` does not recover by itself. `paused` goes on only when a person acts. Both end a wait. */
  state: 'ready' | 'waiting' | 'failed' | 'paused';
  reason: string;
}

export type Rule = (object: KubeObject) => Readiness;

export const ready = (reason: string): Readiness => ({ state: 'ready', reason });
export const waiting = (reason: string): Readiness => ({ state: 'waiting', reason });
export const failed = (reason: string): Readiness => ({ state: 'failed', reason });
export const paused = (reason: string): Readiness => ({ state: 'paused', reason });

export const UNOBSERVED = waiting('its controller has not seen this version yet');

/** `Reason: message` of a condition, an event or a container state; empty when it has neither. */
export function explanationOf(source: JsonMap | undefined): string {
  return [stringAt(source, 'reason'), stringAt(source, 'message')?.trim()].filter(Boolean).join(': ');
}

/** `Ready is False (Reason: message)`. */
export function describeCondition(condition: JsonMap): string {
  const explanation = explanationOf(condition);
  return `${condition.type} is ${condition.status}${explanation ? ` (${explanation})` : ''}`;
}

const MESSAGE_FIELDS = ['message', 'phaseReason', 'reason', 'errorMessage', 'failureMessage', 'error', 'description'];

/** `status.phase is Failed (message)`, with the message that `holder` has beside the field. */
export function describeField(path: string, value: string, holder: Json | undefined): string {
  const message = MESSAGE_FIELDS.map((name) => stringAt(holder, name)?.trim()).find((text) => text && text !== value);
  return `${path} is ${value}${message ? ` (${message})` : ''}`;
}
