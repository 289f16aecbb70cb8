// The three-way merge of the previous source (as recorded), the new source and the live object.
import { hashJson, type Json, type JsonMap, jsonEqual } from '../../base/json.ts';
import type { UnitRecord } from '../baseline.ts';
import { covers, withoutDefaults } from './server-defaults.ts';
import type { Attempt, Unit } from './unit.ts';

/** Decides whether each change may be made, and records those that it holds. */
export interface RuleEvaluator {
  allows(unit: Unit, attempt: Attempt, before?: UnitRecord): boolean;
  /** Whether a unit can stay in something that is being added. */
  admits(unit: Unit, holder: JsonMap): boolean;
  overwrites(unit: Unit, attempt: Attempt): void;
}

interface Versions {
  before?: UnitRecord;
  source?: Unit;
  live?: Unit;
}

function digestOf(value: Json): string {
  return hashJson(value).slice(0, 16);
}

function recordOf({ key, row, kin, far, value }: Unit): UnitRecord {
  const [digest, bare] = [digestOf(value), digestOf(withoutDefaults(value))];
  return { key, row, digest, bare: bare === digest ? undefined : bare, kin, far };
}

function take<T>(pool: Map<string, T>, key: string | undefined): T | undefined {
  if (key === undefined) return undefined;
  const found = pool.get(key);
  pool.delete(key);
  return found;
}

function takeKin<T extends { key: string; kin?: string }>(pool: Map<string, T>, kin?: string): T | undefined {
  return kin === undefined ? undefined : take(pool, [...pool.values()].find((other) => other.kin === kin)?.key);
}

/** Matches the three versions by `key`, then the rest by `kin`. An unmatched live unit was added by hand, and stays. */
function align(source: Unit[], live: Unit[], record: UnitRecord[]): Versions[] {
  const recorded = new Map(record.map((unit) => [unit.key, unit]));
  const present = new Map(live.map((unit) => [unit.key, unit]));
  const all: Versions[] = source.map((unit) => ({
    source: unit,
    before: take(recorded, unit.key),
    live: take(present, unit.key),
  }));
  for (const unit of all) unit.before ??= takeKin(recorded, unit.source?.kin);
  for (const before of recorded.values()) all.push({ before });
  for (const unit of all) unit.live ??= take(present, unit.before?.key);
  for (const unit of all) unit.live ??= takeKin(present, unit.source?.kin);
  return all;
}

function isCustomised(live: Unit, before: UnitRecord | undefined): boolean {
  const bare = withoutDefaults(live.value);
  return before ? digestOf(bare) !== (before.bare ?? before.digest) : !jsonEqual(bare, {});
}

/** Whether the live value already matches the source. Extra live fields count only if the unit has a record. */
function isSatisfied(source: Unit, live: Unit, before: UnitRecord | undefined): boolean {
  if (before && source.verbatim) return jsonEqual(live.value, source.value);
  if (!covers(live.value, source.value)) return false;
  return !before || jsonEqual(withoutDefaults(live.value), withoutDefaults(source.value));
}

/** Removes the new units that are blocked, and returns the records of the rest. */
export function admitUnits(holder: JsonMap, units: Unit[], evaluator: RuleEvaluator): UnitRecord[] {
  return units.flatMap((unit) => {
    if (evaluator.admits(unit, holder)) return [admitted(unit, evaluator)];
    unit.replace(undefined);
    return [];
  });
}

function admitted(unit: Unit, evaluator: RuleEvaluator): UnitRecord {
  return { ...recordOf(unit), parts: unit.parts && admitUnits(unit.parts.holder, unit.parts.units, evaluator) };
}

function mergeDropped(holder: JsonMap, { before, live }: Versions, evaluator: RuleEvaluator): UnitRecord | undefined {
  if (!before || !live) return undefined;
  const unit = { ...live, row: before.row, far: before.far };
  const attempt: Attempt = { verb: 'delete', holder, live };
  if (!evaluator.allows(unit, attempt, before)) return before;
  if (isCustomised(live, before)) evaluator.overwrites(unit, attempt);
  live.replace(undefined);
  return undefined;
}

/** Returns the unit's new record. A held change keeps the old one, so that the next run finds it again. */
function mergeUnit(holder: JsonMap, versions: Versions, evaluator: RuleEvaluator): UnitRecord | undefined {
  const { before, source, live } = versions;
  if (!source) return mergeDropped(holder, versions, evaluator);
  const current = recordOf(source);
  if (source.parts && live?.parts && source.parts.variant === live.parts.variant) {
    const parts = mergeUnits(live.parts.holder, source.parts.units, live.parts.units, before?.parts ?? [], evaluator);
    live.parts.commit?.();
    return { ...current, parts };
  }
  if (before?.digest === current.digest && !source.enforced?.(live)) return { ...current, parts: before.parts };
  if (live && isSatisfied(source, live, before)) return current;
  return writeUnit(holder, source, versions, evaluator);
}

function writeUnit(
  holder: JsonMap,
  source: Unit,
  versions: Versions,
  evaluator: RuleEvaluator,
): UnitRecord | undefined {
  const { before, live } = versions;
  const unit = source.keepsRow && before ? { ...source, row: before.row } : source;
  const attempt: Attempt = { verb: before || live ? 'update' : 'add', holder, live };
  if (!evaluator.allows(unit, attempt, before)) return before;
  if (!source.enforced?.(live) && (live ? isCustomised(live, before) : before)) evaluator.overwrites(unit, attempt);
  const record = admitted(source, evaluator);
  if (live) live.replace(source.value);
  else source.insertInto(holder);
  return record;
}

/** Merges into `holder`, which the `live` units belong to, and returns the new records. */
export function mergeUnits(
  holder: JsonMap,
  source: Unit[],
  live: Unit[],
  record: UnitRecord[],
  evaluator: RuleEvaluator,
): UnitRecord[] {
  // Deletions come first, to make room: a new mount may take the path of an old one.
  const rankOf = (unit: Versions): number => (unit.source ? 1 : unit.live?.deletedLast ? 2 : 0);
  return align(source, live, record)
    .sort((a, b) => rankOf(a) - rankOf(b))
    .flatMap((versions) => mergeUnit(holder, versions, evaluator) ?? []);
}
