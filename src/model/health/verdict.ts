import { type JsonMap, stringAt } from '../json.ts';

export interface Readiness {
  state: 'ready' | 'waiting' | 'failed';
  reason: string;
}

export const ready = (reason: string): Readiness => ({ state: 'ready', reason });
export const waiting = (reason: string): Readiness => ({ state: 'waiting', reason });
export const failed = (reason: string): Readiness => ({ state: 'failed', reason });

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
