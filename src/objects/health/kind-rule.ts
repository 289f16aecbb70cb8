// The type of the rules in known-kinds.ts, and how an object is judged by one.
import { dig, type JsonMap, mapAt, mapsAt, stringAt } from '../../base/json.ts';
import type { KubeObject } from '../object.ts';
import { conventionalReadiness } from './conventions.ts';
import { isStale } from './generations.ts';
import type { Readiness } from './result.ts';
import { describeCondition, describeField, failed, paused, ready, UNOBSERVED, waiting } from './result.ts';

/** A condition with this status, `True` unless given, and a matching reason and severity. */
interface ConditionSignal {
  condition: string;
  is?: 'False';
  reason?: RegExp;
  severity?: string;
}

/** A field, as a path from the object's root, with one of these values. */
interface FieldSignal {
  field: string;
  is: string[] | RegExp;
}

export type Signal = ConditionSignal | FieldSignal;

/** The lists are tried in this order. One signal of a list is enough, except in `ready`. */
export interface KindRule {
  /** An object that matches is ready at once: it gets no status, or has nothing to wait for. */
  exempt?: Signal[];
  failed?: Signal[];
  paused?: Signal[];
  waiting?: Signal[];
  /** All must be met. Without this list, the conventions decide, once there is a status. */
  ready?: Signal[];
  /** The rules of conventions.ts must find the object ready as well. */
  conventions?: true;
  /** The controller can be set up to write no status, so an object without one is ready. */
  statusIsOptional?: true;
  /** The status records a generation only once it succeeds, so a `waiting` signal explains an old one. */
  generationNeedsSuccess?: true;
  /** A route has one set of conditions for each of its `spec.parentRefs`. */
  perParent?: true;
}

interface SignalState {
  isMet: boolean;
  stale: boolean;
  text: string;
}

function readField({ field, is }: FieldSignal, object: KubeObject): SignalState {
  const path = field.split('.');
  const found = dig(object, ...path);
  if (found === undefined || found === null || found === '') {
    return { isMet: false, stale: false, text: `it has no ${field} yet` };
  }
  const value = String(found);
  const isMet = Array.isArray(is) ? is.includes(value) : is.test(value);
  return { isMet, stale: false, text: describeField(field, value, dig(object, ...path.slice(0, -1))) };
}

function readCondition(signal: ConditionSignal, conditions: JsonMap[], object: KubeObject): SignalState {
  const found = conditions.findLast(({ type }) => type === signal.condition);
  if (!found) return { isMet: false, stale: false, text: `it has no ${signal.condition} condition yet` };
  const stale = isStale(found, object);
  const matches =
    String(found.status).toLowerCase() === (signal.is ?? 'True').toLowerCase() &&
    (signal.reason?.test(stringAt(found, 'reason') ?? '') ?? true) &&
    (signal.severity === undefined || signal.severity === found.severity);
  return { isMet: matches && !stale, stale, text: describeCondition(found) };
}

function hasStatus(object: KubeObject): boolean {
  return Object.values(mapAt(object, 'status')).some((value) => (Array.isArray(value) ? value.length > 0 : value));
}

function byConventions(object: KubeObject): Readiness {
  if (!hasStatus(object)) return waiting('its controller has not reported yet');
  return conventionalReadiness(object) ?? ready('it reports no problem');
}

function judge(rule: KindRule, conditions: JsonMap[], object: KubeObject): Readiness {
  const read = (signals: Signal[] = []): SignalState[] =>
    signals.map((signal) =>
      'field' in signal ? readField(signal, object) : readCondition(signal, conditions, object),
    );
  const first = (signals: Signal[] | undefined, result: (reason: string) => Readiness): Readiness | undefined => {
    const signal = read(signals).find(({ isMet }) => isMet);
    return signal && result(signal.text);
  };
  const unobserved = (rule.generationNeedsSuccess && first(rule.waiting, waiting)) ?? UNOBSERVED;
  const early =
    first(rule.exempt, ready) ??
    (isStale(object.status, object) ? unobserved : undefined) ??
    first(rule.failed, failed) ??
    first(rule.paused, paused) ??
    first(rule.waiting, waiting);
  if (early) return early;
  if (!rule.ready) return byConventions(object);
  const required = read(rule.ready);
  const unmet = required.find(({ isMet }) => !isMet);
  if (unmet) return unmet.stale ? UNOBSERVED : waiting(unmet.text);
  return rule.conventions ? byConventions(object) : ready(required.map(({ text }) => text).join(', '));
}

function judgeParents(rule: KindRule, route: KubeObject): Readiness {
  const namespaceOf = (ref: JsonMap[string]): unknown => dig(ref, 'namespace') ?? route.metadata.namespace;
  // The entries of parents that the route no longer names can stay in its status, and are ignored.
  const results = mapsAt(route, 'spec', 'parentRefs').flatMap((ref) => {
    const entries = mapsAt(route, 'status', 'parents').filter(
      ({ parentRef }) =>
        dig(parentRef, 'name') === ref.name &&
        namespaceOf(parentRef) === namespaceOf(ref) &&
        (dig(parentRef, 'sectionName') ?? ref.sectionName) === (ref.sectionName ?? dig(parentRef, 'sectionName')),
    );
    if (entries.length === 0) return waiting(`its parent ${ref.name} has not reported yet`);
    return entries.map((entry) => judge(rule, mapsAt(entry, 'conditions'), route));
  });
  return results.find(({ state }) => state !== 'ready') ?? results[0] ?? ready('it has no parents');
}

export function judgeKnownKind(rule: KindRule, object: KubeObject): Readiness | undefined {
  if (rule.statusIsOptional && !hasStatus(object)) return undefined;
  return rule.perParent ? judgeParents(rule, object) : judge(rule, mapsAt(object, 'status', 'conditions'), object);
}
