// Judges a custom resource of an unknown kind by the conventions that most operators share.
import { dig, isMap, type Json, type JsonMap, mapAt, mapsAt, numberAt, stringAt } from '../json.ts';
import type { KubeObject } from '../object.ts';
import { isStale } from './generations.ts';
import { meaningOf, wordsOf } from './status-words.ts';
import { describeCondition, describeField, failed, paused, type Readiness, ready, UNOBSERVED, waiting } from './verdict.ts';

/** Conditions about the whole object. Each one that is present must be true. */
const OVERALL = /^(ready|available|synced|reconciled|accepted|programmed|healthy|established|succeeded|resolvedrefs)$/i;
/** Overall conditions that sum up the others, so that a false condition about one part does not count. */
const SUMMARY = /^(ready|available|healthy|succeeded)$/i;
/** Conditions that end all attempts, as opposed to `ReconcileFailed` or `BackupFailed`, which are retried. */
const FINAL_CONDITION = /^(stalled|failed|invalid|invalidspec|terminal)$/i;
/** The reason of a false condition about something that is turned off or idle. */
const NOT_WANTED = /disabled|not(required|needed|enabled|configured|applicable|requested)|skipped|idle|notraffic/i;
const STATE_FIELD = /(^s|^p|^h|S|P|H)(tate|tatus|hase|ealth)$/;
const MAIN_STATE_FIELD = /^(current)?(phase|state|status|health)$/i;
const ERROR_FIELD = /^(error|errors|errorMessage|errorMsg|failureMessage|failureReason|(validation|reconcile|sync)Errors?)$/;
/** Parts of a status that describe the past, or other objects. */
const NOT_CURRENT = /^(last|previous|conditions$|atProvider$)|history/i;
const NESTING = 3;

const typeOf = (condition: JsonMap): string => stringAt(condition, 'type') ?? '';
const statusOf = (condition: JsonMap): string => String(condition.status).toLowerCase();

/** The latest of each type, since some controllers append to their list. */
function conditionsIn(holder: Json | undefined): JsonMap[] {
  const found = dig(holder, 'conditions');
  const all = isMap(found) ? Object.values(found).filter(isMap) : mapsAt(holder, 'conditions');
  return [...new Map(all.map((condition) => [typeOf(condition), condition])).values()];
}

/** For a true condition whose type names a problem, a pause or work in progress. */
function judgeAbnormal(condition: JsonMap, isSummedUp: boolean): Readiness | undefined {
  const [type, text] = [typeOf(condition), describeCondition(condition)];
  const meaning = meaningOf(type);
  if (FINAL_CONDITION.test(type)) return isSummedUp && type !== 'Stalled' ? waiting(text) : failed(text);
  if (meaning === 'paused') return paused(text);
  if (meaning === 'final' || meaning === 'bad') return waiting(text);
  // As in a Deployment, `Progressing` can stay true at the end, with a reason that says so.
  return meaning === 'busy' && meaningOf(stringAt(condition, 'reason') ?? '') !== 'good' ? waiting(text) : undefined;
}

/** For a condition about one part of the object, which is not true. */
function isPartUnmet(condition: JsonMap): boolean {
  const [type, reason] = [typeOf(condition), stringAt(condition, 'reason') ?? ''];
  if (condition.severity === 'Info' || NOT_WANTED.test(reason) || /^(active$|no[A-Z])/i.test(type.replace(/^No(?=[a-z])/, '_'))) return false;
  const meaning = meaningOf(type);
  if (meaning === 'good') return true;
  const isNeutral = meaning === undefined || type === 'Progressing';
  return isNeutral && ['final', 'bad'].includes(meaningOf(reason) ?? '');
}

function judgeCondition(condition: JsonMap, object: KubeObject, isSummedUp: boolean): Readiness | undefined {
  const [type, text] = [typeOf(condition), describeCondition(condition)];
  const isTrue = statusOf(condition) === 'true';
  if (OVERALL.test(type)) return isStale(condition, object) ? UNOBSERVED : (isTrue ? ready : waiting)(text);
  if (isStale(condition, object)) return isSummedUp ? undefined : UNOBSERVED;
  if (isTrue) return judgeAbnormal(condition, isSummedUp) ?? (meaningOf(type) === 'good' ? ready(text) : undefined);
  if (condition.status === undefined) return undefined;
  const counts = !isSummedUp || type === 'Progressing' || type === 'UpToDate';
  return counts && isPartUnmet(condition) ? waiting(text) : undefined;
}

function isSummedUp(conditions: JsonMap[]): boolean {
  return conditions.some((condition) => SUMMARY.test(typeOf(condition)) && statusOf(condition) === 'true');
}

function byConditions(holder: Json | undefined, object: KubeObject): Readiness[] {
  const conditions = conditionsIn(holder);
  return conditions.flatMap((condition) => judgeCondition(condition, object, isSummedUp(conditions)) ?? []);
}

/** The maps below `holder`, such as each listener of a Gateway or each ancestor of a policy. */
function partsOf(holder: JsonMap, depth: number): JsonMap[] {
  if (depth === 0) return [];
  const parts = Object.entries(holder).flatMap(([key, value]) => (NOT_CURRENT.test(key) ? [] : [value].flat().filter(isMap)));
  return parts.flatMap((part) => [part, ...partsOf(part, depth - 1)]);
}

function judgeWord(path: string, value: string, holder: JsonMap, isMain: boolean): Readiness[] {
  const text = describeField(path, value, holder);
  switch (meaningOf(value)) {
    case 'final':
      // A sentence may only mention a failure, so it does not end the wait.
      return [isMain && wordsOf(value).length <= 2 ? failed(text) : waiting(text)];
    case 'bad':
    case 'busy':
      return [waiting(text)];
    case 'paused':
      return isMain ? [paused(text)] : [];
    case 'good':
      return [ready(text)];
    default:
      return [];
  }
}

/** Fields such as `phase` and `clusterState`, also one level down, as in `health.status`. */
function byStateFields(holder: JsonMap, path: string, depth = 1): Readiness[] {
  return Object.entries(holder).flatMap(([key, value]) => {
    if (!STATE_FIELD.test(key) || NOT_CURRENT.test(key)) return [];
    if (isMap(value)) return depth > 0 ? byStateFields(value, `${path}.${key}`, depth - 1) : [];
    const isMain = depth > 0 && MAIN_STATE_FIELD.test(key);
    return typeof value === 'string' ? judgeWord(`${path}.${key}`, value, holder, isMain) : [];
  });
}

function byErrorFields(status: JsonMap): Readiness[] {
  return Object.entries(status).flatMap(([key, value]) => {
    const [first] = ERROR_FIELD.test(key) ? [value].flat() : [];
    const message = typeof first === 'string' ? first : stringAt(first, 'message');
    return message ? waiting(`status.${key} is ${message}`) : [];
  });
}

function byFlags(status: JsonMap): Readiness[] {
  return ['ready', 'readyToUse', 'healthy', 'available', 'synced', 'valid'].flatMap((key) => {
    const value = status[key];
    return typeof value === 'boolean' ? (value ? ready : waiting)(describeField(`status.${key}`, String(value), status)) : [];
  });
}

/** For kinds that count their replicas as a Deployment does. */
function byReplicas(object: KubeObject): Readiness[] {
  const goal = numberAt(object, 'spec', 'replicas') ?? numberAt(object, 'status', 'desiredNumberScheduled') ?? 0;
  return ['updatedReplicas', 'readyReplicas', 'availableReplicas', 'numberReady'].flatMap((key) => {
    const count = numberAt(object, 'status', key);
    // A partition keeps some replicas at their old version on purpose.
    const isPartial = key === 'updatedReplicas' && dig(object, 'spec', 'updateStrategy') !== undefined;
    return count !== undefined && count < goal && !isPartial ? waiting(`status.${key} is ${count} of ${goal}`) : [];
  });
}

/** Undefined when the status says nothing that is understood. */
export function conventionalReadiness(object: KubeObject): Readiness | undefined {
  const status = mapAt(object, 'status');
  const conditions = conditionsIn(status);
  if (conditions.some((condition) => OVERALL.test(typeOf(condition)) && isStale(condition, object))) return UNOBSERVED;
  // One part that has failed or is paused does not decide for the whole object.
  const nested = (isSummedUp(conditions) ? [] : partsOf(status, NESTING))
    .flatMap((part) => byConditions(part, object))
    .map((verdict) => (verdict.state === 'ready' ? verdict : waiting(verdict.reason)));
  const verdicts = [
    ...byConditions(status, object),
    ...byStateFields(status, 'status'),
    ...byErrorFields(status),
    ...byFlags(status),
    ...nested,
    ...byReplicas(object),
  ];
  const first = (wanted: Readiness['state']): Readiness | undefined => verdicts.find(({ state }) => state === wanted);
  return first('failed') ?? first('paused') ?? first('waiting') ?? first('ready');
}
