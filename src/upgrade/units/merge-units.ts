// The three-way merge of the previous source (as remembered), the new source and the live object.
import { hashJson, type Json, type JsonMap, jsonEqual } from '../../base/json.ts';
import type { UnitMemory } from '../baseline.ts';
import { covers, withoutDefaults } from './server-defaults.ts';
import type { Attempt, Unit } from './unit.ts';

/** Rules on each change, and keeps the record of what it held. */
export interface Referee {
  allows(unit: Unit, attempt: Attempt, before?: UnitMemory): boolean;
  /** Whether a unit can stay in something that is being added. */
  admits(unit: Unit, holder: JsonMap): boolean;
  overwrites(unit: Unit, attempt: Attempt): void;
}

interface Versions {
  before?: UnitMemory;
  source?: Unit;
  live?: Unit;
}

function digestOf(value: Json): string {
  return hashJson(value).slice(0, 16);
}

function memoryOf({ key, row, kin, far, value }: Unit): UnitMemory {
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

/** Pairs by key, then what is left by kin. Live units that stay unpaired are the operator's. */
function align(source: Unit[], live: Unit[], memory: UnitMemory[]): Versions[] {
  const remembered = new Map(memory.map((unit) => [unit.key, unit]));
  const present = new Map(live.map((unit) => [unit.key, unit]));
  const all: Versions[] = source.map((unit) => ({
    source: unit,
    before: take(remembered, unit.key),
    live: take(present, unit.key),
  }));
  for (const unit of all) unit.before ??= takeKin(remembered, unit.source?.kin);
  for (const before of remembered.values()) all.push({ before });
  for (const unit of all) unit.live ??= take(present, unit.before?.key);
  for (const unit of all) unit.live ??= takeKin(present, unit.source?.kin);
  return all;
}

function isCustomised(live: Unit, before: UnitMemory | undefined): boolean {
  const bare = withoutDefaults(live.value);
  return before ? digestOf(bare) !== (before.bare ?? before.digest) : !jsonEqual(bare, {});
}

/** Whether the live value already is what the source wants. Only a memory can show that the source dropped a field. */
function isSatisfied(source: Unit, live: Unit, before: UnitMemory | undefined): boolean {
  if (before && source.verbatim) return jsonEqual(live.value, source.value);
  if (!covers(live.value, source.value)) return false;
  return !before || jsonEqual(withoutDefaults(live.value), withoutDefaults(source.value));
}

/** Takes out of new units what cannot be there yet, and remembers the rest. */
export function admitUnits(holder: JsonMap, units: Unit[], referee: Referee): UnitMemory[] {
  return units.flatMap((unit) => {
    if (referee.admits(unit, holder)) return [admitted(unit, referee)];
    unit.replace(undefined);
    return [];
  });
}

function admitted(unit: Unit, referee: Referee): UnitMemory {
  return { ...memoryOf(unit), parts: unit.parts && admitUnits(unit.parts.holder, unit.parts.units, referee) };
}

function mergeDropped(holder: JsonMap, { before, live }: Versions, referee: Referee): UnitMemory | undefined {
  if (!before || !live) return undefined;
  const unit = { ...live, row: before.row, far: before.far };
  const attempt: Attempt = { verb: 'delete', holder, live };
  if (!referee.allows(unit, attempt, before)) return before;
  if (isCustomised(live, before)) referee.overwrites(unit, attempt);
  live.replace(undefined);
  return undefined;
}

/** Returns what to remember. A held change is not remembered, so that the next run meets it again. */
function mergeUnit(holder: JsonMap, versions: Versions, referee: Referee): UnitMemory | undefined {
  const { before, source, live } = versions;
  if (!source) return mergeDropped(holder, versions, referee);
  const current = memoryOf(source);
  if (source.parts && live?.parts && source.parts.variant === live.parts.variant) {
    const parts = mergeUnits(live.parts.holder, source.parts.units, live.parts.units, before?.parts ?? [], referee);
    live.parts.commit?.();
    return { ...current, parts };
  }
  const enforced = source.enforced?.(live) ?? false;
  if (before?.digest === current.digest && !enforced) return { ...current, parts: before.parts };
  if (live && isSatisfied(source, live, before)) return current;

  const unit = source.keepsRow && before ? { ...source, row: before.row } : source;
  const attempt: Attempt = { verb: before || live ? 'update' : 'add', holder, live };
  if (!referee.allows(unit, attempt, before)) return before;
  if (!enforced && (live ? isCustomised(live, before) : before)) referee.overwrites(unit, attempt);
  const memory = admitted(source, referee);
  if (live) live.replace(source.value);
  else source.insertInto(holder);
  return memory;
}

/** Edits `holder`, from which the `live` units were cut, and returns the new memory. */
export function mergeUnits(
  holder: JsonMap,
  source: Unit[],
  live: Unit[],
  memory: UnitMemory[],
  referee: Referee,
): UnitMemory[] {
  // Deletions come first, to make room: a new mount may take the path of an old one.
  const turnOf = (unit: Versions): number => (unit.source ? 1 : unit.live?.deletedLast ? 2 : 0);
  return align(source, live, memory)
    .sort((a, b) => turnOf(a) - turnOf(b))
    .flatMap((versions) => mergeUnit(holder, versions, referee) ?? []);
}
