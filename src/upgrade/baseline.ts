// The policy's memory of the source as it was last acted on. It holds digests, never values.
import * as z from 'zod';
import { TazunaError } from '../base/errors.ts';
import { type Json, numberAt, parseJson, stringifyJson } from '../base/json.ts';
import { assertKnownValues } from '../base/newer-release.ts';
import { UPGRADE_ROWS, type UpgradeRow } from '../contract/upgrade-policy.ts';
import type { ObjectId } from '../objects/object.ts';

const BASELINE_FORMAT = 1;

export interface UnitMemory {
  key: string;
  row: UpgradeRow;
  digest: string;
  /** The digest without server defaults, where that differs. */
  bare?: string;
  kin?: string;
  far?: string;
  parts?: UnitMemory[];
}

export interface ObjectMemory {
  /** Outlives the hash suffix of a generated name, which `id` has. */
  stableId: ObjectId;
  id: ObjectId;
  row: UpgradeRow;
  component?: string;
  /** The name of a workload's main container. */
  main?: string;
  units: UnitMemory[];
  /** A workload's component dependencies, and the variables generated for them. */
  edges?: UnitMemory[];
  connections?: UnitMemory[];
}

export interface Baseline {
  /** The policy's first run stopped half-way: objects without a memory still start from the last revision. */
  incomplete?: boolean;
  objects: ObjectMemory[];
}

const unitSchema: z.ZodType<UnitMemory> = z.object({
  key: z.string(),
  row: z.enum(UPGRADE_ROWS),
  digest: z.string(),
  bare: z.string().optional(),
  kin: z.string().optional(),
  far: z.string().optional(),
  parts: z.lazy(() => z.array(unitSchema)).optional(),
});

const baselineSchema = z.object({
  formatVersion: z.literal(BASELINE_FORMAT),
  incomplete: z.boolean().optional(),
  objects: z.array(
    z.object({
      stableId: z.string(),
      id: z.string(),
      row: z.enum(UPGRADE_ROWS),
      component: z.string().optional(),
      main: z.string().optional(),
      units: z.array(unitSchema),
      edges: z.array(unitSchema).optional(),
      connections: z.array(unitSchema).optional(),
    }),
  ),
});

export function readBaseline(stored: Json): Baseline {
  const version = numberAt(stored, 'formatVersion') ?? 0;
  if (version > BASELINE_FORMAT) {
    throw new TazunaError('state', `The upgrade policy's baseline has format ${version}, from a newer tazuna.`, {
      remedy: `Upgrade tazuna: this version reads format ${BASELINE_FORMAT}.`,
    });
  }
  const parsed = baselineSchema.safeParse(stored);
  if (parsed.success) return parsed.data;
  assertKnownValues(stored, baselineSchema, "The upgrade policy's baseline");
  const where = parsed.error.issues[0]?.path.join('.') || 'its top level';
  throw new TazunaError('state', `The upgrade policy's baseline is damaged at ${where}.`, {
    remedy: "Restore the manifest's state Secrets from a backup.",
  });
}

export function writeBaseline({ incomplete, objects }: Baseline): Json {
  const sorted = objects.toSorted((a, b) => (a.stableId < b.stableId ? -1 : 1));
  return parseJson(stringifyJson({ formatVersion: BASELINE_FORMAT, incomplete, objects: sorted }));
}

/** The baseline after a partial run: objects that were not written, or that `after` forgets, keep what `before` knew. */
export function advanceBaseline(before: Json | undefined, after: Json, unwritten: ReadonlySet<ObjectId>): Json {
  const earlier: Baseline = before === undefined ? { incomplete: true, objects: [] } : readBaseline(before);
  const written = readBaseline(after).objects.filter(({ id }) => !unwritten.has(id));
  const advanced = new Set(written.map(({ stableId }) => stableId));
  const behind = earlier.objects.filter(({ stableId }) => !advanced.has(stableId));
  return writeBaseline({
    incomplete: unwritten.size > 0 ? earlier.incomplete : undefined,
    objects: [...written, ...behind],
  });
}
