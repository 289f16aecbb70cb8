// The baseline records the source as the policy last applied it. It stores digests, never values.
import * as z from 'zod';
import { TazunaError } from '../base/errors.ts';
import { type Json, numberAt, parseJson, stringifyJson } from '../base/json.ts';
import { assertKnownValues } from '../base/newer-release.ts';
import { UPGRADE_ROWS } from '../contract/upgrade-policy.ts';
import type { ObjectId } from '../objects/object.ts';

const BASELINE_FORMAT = 1;

const unitSchema = z.object({
  key: z.string(),
  row: z.enum(UPGRADE_ROWS),
  digest: z.string(),
  /** The digest without server defaults, where that differs. */
  bare: z.string().optional(),
  /** `kin` and `far` are copied from the unit: see units/unit.ts. */
  kin: z.string().optional(),
  far: z.string().optional(),
  get parts(): z.ZodOptional<z.ZodArray<typeof unitSchema>> {
    return z.array(unitSchema).optional();
  },
});

const objectSchema = z.object({
  /** `id` without the hash suffix of a generated name. */
  stableId: z.string(),
  id: z.string(),
  row: z.enum(UPGRADE_ROWS),
  component: z.string().optional(),
  /** The name of a workload's main container. */
  main: z.string().optional(),
  units: z.array(unitSchema),
  /** A workload's component dependencies, and the variables generated for them. */
  edges: z.array(unitSchema).optional(),
  connections: z.array(unitSchema).optional(),
});

const baselineSchema = z.object({
  formatVersion: z.literal(BASELINE_FORMAT),
  /** The policy's first run stopped halfway, so objects without a record still start from the last revision. */
  incomplete: z.boolean().optional(),
  objects: z.array(objectSchema),
});

export type UnitRecord = z.infer<typeof unitSchema>;
export type ObjectRecord = z.infer<typeof objectSchema>;
export type Baseline = Omit<z.infer<typeof baselineSchema>, 'formatVersion'>;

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

/** The baseline after a partial run. An object that is unwritten, or missing from `after`, keeps its old record. */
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
