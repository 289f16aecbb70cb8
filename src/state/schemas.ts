// What a stored record must look like. `format.ts` says when a change here needs a new format.

import * as z from 'zod';
import type { Json } from '../base/json.ts';
import { MANIFEST_TYPES } from '../contract/manifest-type.ts';
import { GOVERNANCE_MODES, UPGRADE_ROWS, UPGRADE_VERBS } from '../contract/upgrade-policy.ts';
import type { ManifestRecord, ProjectRecord, RevisionContent } from './records.ts';

const name = z.string().min(1);
const optionalText = z.string().optional();
const flag = z.boolean().optional();
const texts = z.array(z.string());
const json = z.custom<Json>();
const jsonMap = z.record(z.string(), json);
const release = z.object({ name, namespace: name });

/** A random part, and the number of chunks. */
export const blobIdSchema = z.string().regex(/^[0-9a-f]{20}-[1-9]\d{0,3}$/);

export const manifestSchema: z.ZodType<ManifestRecord> = z.object({
  name,
  type: z.enum(MANIFEST_TYPES),
  project: optionalText,
  environment: optionalText,
  origin: z
    .object({
      path: name,
      repository: optionalText,
      repositoryId: optionalText,
      firstCommit: optionalText,
      include: optionalText,
    })
    .optional(),
  dependsOn: texts,
  revisions: z.array(
    z.object({
      number: z.int().nonnegative(),
      status: z.enum(['pending', 'succeeded', 'failed']),
      type: z.enum(['install', 'upgrade', 'rollback', 'delete']),
      startedAt: z.string(),
      commit: optionalText,
      actor: optionalText,
      overrideReason: optionalText,
      description: optionalText,
      content: blobIdSchema,
    }),
  ),
  inventory: z.array(
    z.object({
      apiVersion: name,
      kind: name,
      namespace: optionalText,
      name,
      uid: optionalText,
      sentHash: optionalText,
      liveHash: optionalText,
      keptPaths: texts.optional(),
      ignoredPaths: texts.optional(),
      annotations: z.record(z.string(), z.string()).optional(),
      completed: flag,
      retained: flag,
      adopted: flag,
      imported: flag,
      nameAtFirstRevision: optionalText,
    }),
  ),
  heldSource: optionalText,
  uninstalling: flag,
  upgradeBaseline: json.optional(),
  helmRevision: z.int().optional(),
});

export const projectSchema: z.ZodType<ProjectRecord> = z.object({
  deployedCommits: z.record(z.string(), z.string()),
  unfinishedCommits: z.record(z.string(), z.string()).optional(),
  accepted: z.object({ digest: z.string(), fingerprints: texts }).optional(),
});

/** The fields of a stored upgrade policy that have fixed choices. A rollback must not misread one that was added later. */
const policyChoices = z.object({
  governanceMode: z.enum(GOVERNANCE_MODES).optional(),
  rules: z
    .record(z.string(), z.array(z.enum(UPGRADE_VERBS)).optional())
    .transform((rules) => Object.keys(rules))
    .pipe(z.array(z.enum(UPGRADE_ROWS)))
    .optional(),
  accept: z.array(z.object({ row: z.enum(UPGRADE_ROWS) })).optional(),
});

export const contentSchema: z.ZodType<RevisionContent> = z.object({
  objects: z.array(
    z.object({
      object: z.object({ apiVersion: name, kind: name, metadata: z.object({ name }) }),
      defaultNamespace: optionalText,
      release: release.optional(),
      fromCrdsFolder: flag,
    }),
  ),
  sourceHash: z.string(),
  createNamespaces: texts,
  chart: release.extend({ metadata: jsonMap, values: jsonMap, defaults: jsonMap.optional() }).optional(),
  origin: optionalText,
  releaseValues: z.object({ isUpgrade: z.boolean(), revision: z.int().positive() }).optional(),
  images: z.array(z.object({ name, ref: name, sourceValues: texts })),
  unstablePaths: z.record(z.string(), texts),
  steadyHashes: z.record(z.string(), z.string()).optional(),
  secretPaths: z.record(z.string(), texts),
  secretValues: texts,
  upgradePolicy: policyChoices.optional(),
});
