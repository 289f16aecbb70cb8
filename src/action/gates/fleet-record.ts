// The record of a fleet's comment. It holds what one record for each target would, but stores each distinct hash once,
// with the targets that it was shown for.
import { partition } from 'es-toolkit';
import * as z from 'zod';
import { groupBy } from '../../base/group-by.ts';
import { FACTS_VERSION } from '../../contract/documents.ts';
import { isOutline } from '../../contract/review.ts';
import { splitScope, withScope } from '../../contract/shared-fingerprints.ts';
import { hashes, type PlanRecord, type PlanRun, refusalSchema, runSchema } from './plan-record.ts';

/** One target's part of a comment. */
export interface TargetRecord {
  /** Names the file, environment and selection, as in the marker of a comment for this target alone. */
  slot: string;
  /** Unknown if no run has reached the cluster. */
  target?: string;
  record: PlanRecord;
}

export const FLEET_FORMAT = 3;

/** Positions in `targets`, such as `0-3,7`. */
const RANGES = String.raw`\d{1,4}(-\d{1,4})?(,\d{1,4}(-\d{1,4})?)*`;
const ranges = z.string().regex(new RegExp(`^${RANGES}$`));
/** Targets by their position in `scopes`, such as `0:0-48;1:49`. Without a number, the hashes have no scope. */
const places = z.string().regex(new RegExp(String.raw`^\d*:${RANGES}(;\d*:${RANGES})*$`));

const fleetSchema = z.object({
  format: z.literal(FLEET_FORMAT),
  factsVersion: z.literal(FACTS_VERSION),
  ...runSchema.shape,
  /** Slot, target, whether it has a plan, `shown.facts` and `shown.at`. An absent text is empty. */
  targets: z.array(z.tuple([z.string(), z.string(), z.literal([0, 1]), z.string(), z.string()])),
  scopes: hashes,
  /** Fingerprints, and then outlines. */
  facts: z.array(z.tuple([places, hashes], z.string())),
  destructive: z.array(z.tuple([ranges, hashes])),
  refusals: z.array(z.tuple([ranges, refusalSchema])),
});

type FactGroup = z.output<typeof fleetSchema>['facts'][number];

function formatRanges(positions: number[]): string {
  const runs = groupBy(positions.entries(), ([index, position]) => position - index);
  return [...runs.values()].map((run) => (run.length > 1 ? `${run[0][1]}-${run.at(-1)?.[1]}` : run[0][1])).join();
}

function parseRanges(text: string): number[] {
  return text.split(',').flatMap((range) => {
    const [first = 0, last = first] = range.split('-').map(Number);
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  });
}

/** Each distinct item once, under the description of all the places that have it. */
function byPlaces<Place>(found: [item: string, Place][], describe: (at: Place[]) => string): [string, string[]][] {
  const items = groupBy(found, ([item]) => item);
  const groups = groupBy(items, ([, each]) => describe(each.map(([, place]) => place)));
  return [...groups].map(([description, group]) => [description, group.map(([item]) => item)]);
}

function byTargets(records: TargetRecord[], itemsOf: (record: PlanRecord) => string[]): [string, string[]][] {
  const found = records.flatMap(({ record }, position) =>
    [...new Set(itemsOf(record))].map((item): [string, number] => [item, position]),
  );
  return byPlaces(found, formatRanges);
}

function encodeFacts(records: TargetRecord[]): Pick<z.output<typeof fleetSchema>, 'scopes' | 'facts'> {
  const found = records.flatMap(({ record: { plan } }, position) =>
    [...new Set([...(plan?.fingerprints ?? []), ...(plan?.outlines ?? [])])].map((entry) => {
      const [scope, rest] = splitScope(entry);
      return [rest, { scope, position }] as [string, { scope: string; position: number }];
    }),
  );
  const scopes = [...new Set(found.map(([, { scope }]) => scope))].filter(Boolean);
  const numbers = new Map(scopes.map((scope, index) => [scope, index]));
  const groups = byPlaces(found, (at) =>
    [...groupBy(at, ({ scope }) => scope)]
      .map(([scope, some]) => `${numbers.get(scope) ?? ''}:${formatRanges(some.map(({ position }) => position))}`)
      .join(';'),
  );
  const facts = groups.map(([where, entries]): FactGroup => {
    const [outlines, fingerprints] = partition(entries, isOutline);
    return [where, fingerprints, ...outlines];
  });
  return { scopes, facts };
}

export function encodeFleetRecord({ head, commit, run, startedAt }: PlanRun, records: TargetRecord[]): object {
  const refusals = byTargets(records, ({ refusal }) => (refusal ? [JSON.stringify(refusal)] : []));
  return fleetSchema.encode({
    format: FLEET_FORMAT,
    factsVersion: FACTS_VERSION,
    ...{ head, commit, run, startedAt },
    targets: records.map(({ slot, target = '', record: { plan, shown } }) => [
      slot,
      target,
      plan ? 1 : 0,
      shown?.facts ?? '',
      shown?.at ?? '',
    ]),
    ...encodeFacts(records),
    destructive: byTargets(records, ({ plan }) => plan?.destructive ?? []),
    refusals: refusals.map(([where, [refusal = '']]) => [where, JSON.parse(refusal)]),
  });
}

function recordsAt(records: TargetRecord[], where: string): PlanRecord[] {
  return parseRanges(where).flatMap((position) => records[position]?.record ?? []);
}

function addFacts(records: TargetRecord[], scopes: string[], [where, fingerprints, ...outlines]: FactGroup): void {
  for (const [number = '', targets = ''] of where.split(';').map((place) => place.split(':'))) {
    const scoped = (entry: string): string => withScope(number && (scopes[Number(number)] ?? number), entry);
    for (const plan of recordsAt(records, targets).flatMap((record) => record.plan ?? [])) {
      plan.fingerprints.push(...fingerprints.map(scoped));
      if (outlines.length > 0) plan.outlines = [...(plan.outlines ?? []), ...outlines.map(scoped)];
    }
  }
}

/** Undefined unless `data` is a fleet's record in a format that this release reads. */
export function decodeFleetRecord(data: unknown): { origin: PlanRun; records: TargetRecord[] } | undefined {
  const fleet = fleetSchema.safeParse(data).data;
  if (!fleet) return undefined;
  const origin = runSchema.parse(fleet);
  const records = fleet.targets.map(([slot, target, hasPlan, facts, at]): TargetRecord => {
    const shown = facts ? { facts, at: at || undefined } : undefined;
    const plan = hasPlan ? { fingerprints: [], destructive: [] } : undefined;
    return { slot, target: target || undefined, record: { format: fleet.factsVersion, ...origin, shown, plan } };
  });
  for (const group of fleet.facts) addFacts(records, fleet.scopes, group);
  for (const [where, keys] of fleet.destructive) {
    for (const { plan } of recordsAt(records, where)) plan?.destructive.push(...keys);
  }
  for (const [where, refusal] of fleet.refusals) {
    for (const record of recordsAt(records, where)) record.refusal = refusal;
  }
  return { origin, records };
}
