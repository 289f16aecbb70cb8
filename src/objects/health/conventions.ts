// Judges a custom resource of an unknown kind by the conventions that most operators share.
import { dig, isMap, type Json, type JsonMap, mapAt, mapsAt, numberAt, stringAt } from '../../base/json.ts';
import type { KubeObject } from '../object.ts';
import { isStale } from './generations.ts';
import type { Readiness } from './result.ts';
import { describeCondition, describeField, failed, paused, ready, UNOBSERVED, waiting } from './result.ts';
import { meaningOf, wordsOf } from './status-words.ts';

/** Conditions about the whole object. Each one that is present must be true. */
const OVERALL = /^(ready|available|synced|reconciled|accepted|programmed|healthy|established|succeeded|resolvedrefs)$/i;
/** Conditions that sum up the others. If one is true, false conditions about single parts are ignored. */
const SUMMARY = /^(ready|available|healthy|succeeded|successful|completed?)$/i;
/** Conditions of ongoing work or a pause, which count even when a summary condition is true. */
const OVERALL_ACTIVITY =
  /^(reconciling|progressing|updating|upgrading|rollingout|remediating|scaling(up|down)?|paused|suspended)$|inprogress$/i;
/** Failures that are not retried, unlike `ReconcileFailed` or `BackupFailed`. */
const FINAL_CONDITION = /^(stalled|failed|invalid|invalidspec|terminal)$/i;
/** The reason of a false condition about something that is turned off or idle. */
const NOT_WANTED = /disabled|not(required|needed|enabled|configured|applicable|requested)|skipped|idle|notraffic/i;
const STATE_FIELD = /(^s|^p|^h|S|P|H)(tate|tatus|hase|ealth)$/;
const MAIN_STATE_FIELD = /^(current)?(phase|state|status|health)$/i;
const ERROR_FIELD =
  /^(error|errors|errorMessage|err(or)?Msg|errorDescription|errorReason|failureMessage|failureReason|(validation|reconcile|sync)Errors?)$/;
/** Parts of a status that describe the past, or other objects. */
const NOT_CURRENT = /^(last(?!Operation)|previous|conditions$|atProvider$)|history/i;
const NESTING = 3;

const typeOf = (condition: JsonMap): string => stringAt(condition, 'type') ?? '';
const statusOf = (condition: JsonMap): string => String(condition.status).toLowerCase();

/** The last condition of each type, since some controllers append to their list. */
function conditionsIn(parent: Json | undefined): JsonMap[] {
  const found = dig(parent, 'conditions');
  const all = isMap(found) ? Object.values(found).filter(isMap) : mapsAt(parent, 'conditions');
  return [...new Map(all.map((condition) => [typeOf(condition), condition])).values()];
}

/** Judges a true condition whose type names a problem, a pause or work in progress. */
function judgeAbnormal(condition: JsonMap, isSummarized: boolean): Readiness | undefined {
  const [type, text] = [typeOf(condition), describeCondition(condition)];
  const meaning = meaningOf(type);
  if (FINAL_CONDITION.test(type)) return isSummarized && type !== 'Stalled' ? waiting(text) : failed(text);
  if (meaning === 'final' || meaning === 'bad') return waiting(text);
  if (isSummarized && !OVERALL_ACTIVITY.test(type)) return undefined;
  if (meaning === 'paused') return /^(reconciliation)?(paused|suspended)$/i.test(type) ? paused(text) : undefined;
  // As in a Deployment, `Progressing` can stay true at the end, with a reason that says so.
  return meaning === 'busy' && meaningOf(stringAt(condition, 'reason') ?? '') !== 'good' ? waiting(text) : undefined;
}

/** Given a condition about one part that is not true, whether the object must wait for it. */
function isPartUnmet(condition: JsonMap): boolean {
  const [type, reason] = [typeOf(condition), stringAt(condition, 'reason') ?? ''];
  const isOptional = /^(active$|no[A-Z])/i.test(type.replace(/^No(?=[a-z])/, '_'));
  if (condition.severity === 'Info' || NOT_WANTED.test(reason) || isOptional) return false;
  const meaning = meaningOf(type);
  if (meaning === 'good' || (type === 'Progressing' && statusOf(condition) === 'unknown')) return true;
  const isNeutral = meaning === undefined || type === 'Progressing';
  return isNeutral && ['final', 'bad'].includes(meaningOf(reason) ?? '');
}

/** Whether a true condition's type says that all is well, while its reason or message says otherwise. */
function isContradicted(condition: JsonMap): boolean {
  // Ansible operators set `Running` while their own playbook runs, which says nothing about the workload.
  if (condition.message === 'Running reconciliation') return true;
  return (
    meaningOf(typeOf(condition)) === 'good' && /(?<!Not?)(Failed|Error)$/.test(stringAt(condition, 'reason') ?? '')
  );
}

function judgeOverall(condition: JsonMap, object: KubeObject): Readiness {
  if (isStale(condition, object)) return UNOBSERVED;
  if (condition.type === 'Available' && numberAt(object, 'spec', 'replicas') === 0) return ready('it has no replicas');
  const isMet = statusOf(condition) === 'true' && !isContradicted(condition);
  return (isMet ? ready : waiting)(describeCondition(condition));
}

function judgeCondition(condition: JsonMap, object: KubeObject, isSummarized: boolean): Readiness | undefined {
  const [type, text] = [typeOf(condition), describeCondition(condition)];
  const isTrue = statusOf(condition) === 'true';
  if (OVERALL.test(type)) return judgeOverall(condition, object);
  if (isStale(condition, object) || condition.status === undefined) return undefined;
  if (isTrue && isContradicted(condition)) return waiting(text);
  if (isTrue) return judgeAbnormal(condition, isSummarized) ?? (meaningOf(type) === 'good' ? ready(text) : undefined);
  const counts = !isSummarized || type === 'Progressing' || type === 'UpToDate';
  return counts && isPartUnmet(condition) ? waiting(text) : undefined;
}

/** Whether a true summary condition, or the phase, says that the whole object is ready. */
function summarySaysReady(parent: Json | undefined): boolean {
  const trueConditions = conditionsIn(parent).filter((condition) => statusOf(condition) === 'true');
  const words = [...trueConditions.map(typeOf), stringAt(parent, 'phase'), stringAt(parent, 'state')];
  return words.some((word) => SUMMARY.test(word ?? ''));
}

function byConditions(parent: Json | undefined, object: KubeObject): Readiness[] {
  const conditions = conditionsIn(parent);
  if (conditions.length > 0 && conditions.every((condition) => isStale(condition, object))) return [UNOBSERVED];
  // While something is paused, ignore Unknown conditions about parts: they stay so until it resumes.
  const hasPause = conditions.some((one) => statusOf(one) === 'true' && meaningOf(typeOf(one)) === 'paused');
  const relevant = conditions.filter((one) => !hasPause || statusOf(one) !== 'unknown' || OVERALL.test(typeOf(one)));
  return relevant.flatMap((condition) => judgeCondition(condition, object, summarySaysReady(parent)) ?? []);
}

/** The maps below `parent`, such as each listener of a Gateway or each ancestor of a policy. */
function partsOf(parent: JsonMap, depth: number): JsonMap[] {
  if (depth === 0) return [];
  const parts = Object.entries(parent).flatMap(([key, value]) =>
    NOT_CURRENT.test(key) ? [] : [value].flat().filter(isMap),
  );
  return parts.flatMap((part) => [part, ...partsOf(part, depth - 1)]);
}

function judgeWord(path: string, value: string, parent: JsonMap, isMain: boolean): Readiness[] {
  if (NOT_WANTED.test(wordsOf(value).join(''))) return [];
  const text = describeField(path, value, parent);
  switch (meaningOf(value)) {
    case 'final':
      // Only a value of one or two words is a failure. A longer sentence may merely mention one.
      return [isMain && wordsOf(value).length <= 2 ? failed(text) : waiting(text)];
    case 'bad':
      return [waiting(text)];
    case 'busy':
      // Do not wait for a part that is `Unknown`: if nothing checks it, it stays so.
      return isMain || !/^unknown$/i.test(value) ? [waiting(text)] : [];
    case 'paused':
      return isMain ? [paused(text)] : [];
    case 'good':
      return [ready(text)];
    default:
      return wordsOf(value).some((word) => ['not', 'warn', 'warning'].includes(word)) ? [waiting(text)] : [];
  }
}

/** Fields such as `phase` and `clusterState`, also one level down, as in `health.status`. */
function byStateFields(parent: JsonMap, path: string, depth: number, fields = Object.entries(parent)): Readiness[] {
  return fields.flatMap(([key, value]) => {
    if (!STATE_FIELD.test(key) || NOT_CURRENT.test(key)) return [];
    if (isMap(value)) return depth > 0 ? byStateFields(value, `${path}.${key}`, depth - 1) : [];
    const isMain = depth > 0 && MAIN_STATE_FIELD.test(key);
    return typeof value === 'string' ? judgeWord(`${path}.${key}`, value, parent, isMain) : [];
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
  return ['ready', 'readyToUse', 'healthy', 'available', 'synced', 'applied', 'valid'].flatMap((key) => {
    const value = status[key];
    return typeof value === 'boolean'
      ? (value ? ready : waiting)(describeField(`status.${key}`, String(value), status))
      : [];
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

/** Counts that are written as text for `kubectl get`, such as `ready: 1/3`. */
function byFractions(parent: JsonMap, path: string): Readiness[] {
  return Object.entries(parent).flatMap(([key, value]) => {
    const fraction = /ready|replicas$/i.test(key) && typeof value === 'string' ? /^(\d+)\/(\d+)$/.exec(value) : null;
    return fraction && Number(fraction[1]) < Number(fraction[2]) ? waiting(`${path}.${key} is ${value}`) : [];
  });
}

/** Judges the nested parts of the status. A failed or paused part only keeps the object waiting. */
function byParts(object: KubeObject): Readiness[] {
  return partsOf(mapAt(object, 'status'), NESTING)
    .flatMap((part) => [...byConditions(part, object), ...byStateFields(part, 'status.*', 0)])
    .map((result) => (result.state === 'ready' ? result : waiting(result.reason)));
}

/** Undefined when the status says nothing that is understood. */
export function conventionalReadiness(object: KubeObject): Readiness | undefined {
  const status = mapAt(object, 'status');
  const conditions = conditionsIn(status);
  if (conditions.some((condition) => OVERALL.test(typeOf(condition)) && isStale(condition, object))) return UNOBSERVED;
  const isSummarized = summarySaysReady(status);
  const fields = Object.entries(status).filter(([key]) => !isSummarized || MAIN_STATE_FIELD.test(key));
  const results = [
    ...byConditions(status, object),
    ...byStateFields(status, 'status', 1, fields),
    ...byErrorFields(status),
    ...byFlags(status),
    ...(isSummarized ? [] : byParts(object)),
    ...byReplicas(object),
    ...byFractions(status, 'status'),
    ...byFractions(mapAt(status, 'scale'), 'status.scale'),
  ];
  const first = (wanted: Readiness['state']): Readiness | undefined => results.find(({ state }) => state === wanted);
  return first('failed') ?? first('paused') ?? first('waiting') ?? first('ready');
}
