// The stored records, as schemas and types. `FORMAT` in format.ts says when a change here needs a new format.
import * as z from 'zod';
import type { Json } from '../base/json.ts';
import { MANIFEST_TYPES } from '../contract/manifest-type.ts';
import type { Origin } from '../contract/origin.ts';
import { GOVERNANCE_MODES, UPGRADE_ROWS, UPGRADE_VERBS } from '../contract/upgrade-policy.ts';
import type { HelmfileRelease } from '../objects/helmfile-release.ts';
import type { ChartRelease, RenderedObject } from '../objects/rendered.ts';

const name = z.string().min(1);
const optionalText = z.string().optional();
const flag = z.boolean().optional();
const texts = z.array(z.string());
const json = z.custom<Json>();
const jsonMap = z.record(z.string(), json);
const release = z.object({ name, namespace: name });

/** A random part, and the number of chunks. */
export const blobIdSchema = z.string().regex(/^[0-9a-f]{20}-[1-9]\d{0,3}$/);

const inventoryEntry = z.object({
  apiVersion: name,
  kind: name,
  namespace: optionalText,
  name,
  /** Absent until a write is confirmed. */
  uid: optionalText,
  /** Hashes of what was sent, and of the live fields that we owned afterwards. */
  sentHash: optionalText,
  liveHash: optionalText,
  /** The paths that kept their live value, and so may differ from every revision. */
  keptPaths: texts.optional(),
  /** The paths whose change the server accepted but did not store. Each plan checks them again. */
  ignoredPaths: texts.optional(),
  /** Its lifecycle annotations, so that deleting it needs no render. */
  annotations: z.record(z.string(), z.string()).optional(),
  /** A Job that was seen to succeed with this `sentHash`. */
  completed: flag,
  /** The source dropped it and the upgrade policy kept it. Only `destroy` deletes it. */
  retained: flag,
  /** It existed before we first wrote it, so no rollback deletes it. */
  adopted: flag,
  /** It comes from another tool's state and was not rendered since. It is reported, but never pruned. */
  imported: flag,
  /** The name that fingerprints use, if its real name derives from `.Release.Revision`. */
  nameAtFirstRevision: optionalText,
});
/** An object that we wrote, or are about to. It stays listed until its deletion is confirmed. */
export type InventoryEntry = z.infer<typeof inventoryEntry>;

const revision = z.object({
  number: z.int().nonnegative(),
  status: z.enum(['pending', 'succeeded', 'failed']),
  type: z.enum(['install', 'upgrade', 'rollback', 'delete']),
  /** RFC 3339. */
  startedAt: z.string(),
  /** The commit that the content comes from. */
  commit: optionalText,
  actor: optionalText,
  /** The pull requests that the run deployed, and who approved them. */
  pullRequests: z.array(z.int()).optional(),
  approvers: texts.optional(),
  /** Why the gates were skipped. */
  overrideReason: optionalText,
  /** Such as `rollback to 3`, or why it failed. */
  description: optionalText,
  /** Of a rollback: the number of the revision that it restores, and its `--run-id`. */
  restores: z.int().optional(),
  runId: optionalText,
  /** The blob that holds the `RevisionContent`. */
  content: blobIdSchema,
});
export type Revision = z.infer<typeof revision>;

const origin: z.ZodType<Origin> = z.object({
  path: name,
  repository: optionalText,
  repositoryId: optionalText,
  firstCommit: optionalText,
  include: optionalText,
});

const releaseRecord = release.extend({
  /** `uninstalling`: it has begun to delete objects, so its pre-delete hooks have already run. */
  status: z.enum(['deployed', 'unfinished', 'uninstalling']),
  /** Whether its next deploy is an upgrade. */
  installed: z.boolean(),
  /** The manifest's revision in which it last succeeded. */
  revision: z.int().optional(),
  /** The last revision number written to Helm's record. */
  helmRevision: z.int().optional(),
});
/** A release of a helmfile, from when it first begins to deploy until it is uninstalled. */
export type ReleaseRecord = z.infer<typeof releaseRecord>;

export const manifestSchema = z.object({
  name,
  type: z.enum(MANIFEST_TYPES),
  project: optionalText,
  environment: optionalText,
  /** The file that applied it. Absent in older state, until the next apply. */
  origin: origin.optional(),
  /** As last applied, so that the manifest can be removed in order after it leaves tazuna.yaml. */
  dependsOn: texts,
  /** Oldest first. */
  revisions: z.array(revision),
  inventory: z.array(inventoryEntry),
  /** Set while a rollback suspends the manifest: the hash of the source that `--sync` must not deploy again. */
  heldSource: optionalText,
  /** An uninstall has begun to delete objects, so its pre-delete hooks have already run. */
  uninstalling: flag,
  /** What the upgrade policy compares with. It has its own format version, in upgrade/baseline.ts. */
  upgradeBaseline: json.optional(),
  /** The last revision number written to, or imported from, Helm's release record. */
  helmRevision: z.int().optional(),
  releases: z.array(releaseRecord).optional(),
});
export type ManifestRecord = z.infer<typeof manifestSchema>;

/** The hash of each policy and freeze, by its name. */
const checkSettings = z.object({
  policies: z.record(z.string(), z.string()).optional(),
  freezes: z.record(z.string(), z.string()).optional(),
  preflight: optionalText,
});
export type CheckSettings = z.infer<typeof checkSettings>;

const greenRecord = z.object({
  commit: z.string(),
  /** A hash of each manifest's last revision and commit. The record counts only while they are the same. */
  stamp: z.string(),
  /** How long that deployment was seen to stay healthy. */
  soakMs: z.number(),
});
export type GreenRecord = z.infer<typeof greenRecord>;

export const projectSchema = z.object({
  /** By manifest: the commit of the last run that selected it and succeeded as a whole. */
  deployedCommits: z.record(z.string(), z.string()),
  /** By manifest: its last revision when that commit was recorded. Stored only where green is tracked. */
  deployedRevisions: z.record(z.string(), z.int()).optional(),
  /** By manifest: the commit of a later run that began to change it, and has not succeeded. */
  unfinishedCommits: z.record(z.string(), z.string()).optional(),
  /** The plan that a `--plan-digest` run accepted, so that the same digest can finish it. */
  accepted: z.object({ digest: z.string(), fingerprints: texts, factsVersion: z.int().optional() }).optional(),
  /** The checks under which manifests were last applied successfully, the latest last. Absent if there were none. */
  checks: z.array(z.object({ settings: checkSettings, manifests: texts })).optional(),
  /** Removed when a run begins, and stored when an apply finds the target green. */
  green: greenRecord.optional(),
});
export type ProjectRecord = z.infer<typeof projectSchema>;

const imageOverride = z.object({
  name,
  ref: name,
  /** The images that the source had when the override was set. The override ends when they change. */
  sourceValues: texts,
});

export type ImageOverride = z.infer<typeof imageOverride>;

/** Checks a stored upgrade policy's enums, so that a rollback refuses a value that a newer release added. */
const policyChoices = z.object({
  governanceMode: z.enum(GOVERNANCE_MODES).optional(),
  rules: z
    .record(z.string(), z.array(z.enum(UPGRADE_VERBS)).optional())
    .transform((rules) => Object.keys(rules))
    .pipe(z.array(z.enum(UPGRADE_ROWS)))
    .optional(),
  accept: z.array(z.object({ row: z.enum(UPGRADE_ROWS) })).optional(),
});

const renderedObjects = z.array(
  z.object({
    object: z.object({ apiVersion: name, kind: name, metadata: z.object({ name }) }),
    defaultNamespace: optionalText,
    release: release.optional(),
    fromCrdsFolder: flag,
  }),
);

const helmfileRelease: z.ZodType<HelmfileRelease> = release.extend({
  metadata: jsonMap,
  needs: texts,
  wait: flag,
  atomic: flag,
  timeoutMs: z.number().optional(),
  reads: z.object({ isUpgrade: flag, revision: z.int().positive().optional() }).optional(),
});

const contentFields = z.object({
  objects: renderedObjects,
  /** Hash of the render before image overrides, without its unstable fields. */
  sourceHash: z.string(),
  /** Absent in older revisions, whose renders had every null dropped. */
  keepsNulls: flag,
  createNamespaces: texts,
  chart: release.extend({ metadata: jsonMap, values: jsonMap, defaults: jsonMap.optional() }).optional(),
  releases: z.array(helmfileRelease).optional(),
  dropped: z.array(z.object({ release: helmfileRelease, objects: renderedObjects })).optional(),
  origin: optionalText,
  /** The `.Release` values of the render, if the chart reads them. */
  releaseValues: z.object({ isUpgrade: z.boolean(), revision: z.int().positive() }).optional(),
  images: z.array(imageOverride),
  unstablePaths: z.record(z.string(), texts),
  /** By object: a hash of the text around the random parts of its unstable fields. */
  steadyHashes: z.record(z.string(), z.string()).optional(),
  /** Where values from providers and encrypted files landed, and those values. */
  secretPaths: z.record(z.string(), texts),
  secretValues: texts,
  /** Those of `secretPaths` that hold a sensitive value from a Terraform state. */
  tfstatePaths: z.record(z.string(), texts).optional(),
  upgradePolicy: policyChoices.optional(),
});

/** What a revision deployed: enough to roll back to it without rendering. The schema checks some fields only in part. */
export interface RevisionContent
  extends Omit<z.infer<typeof contentFields>, 'objects' | 'chart' | 'dropped' | 'upgradePolicy'> {
  /** With namespaces resolved and image overrides applied. Unselected components keep their previous objects. */
  objects: RenderedObject[];
  chart?: ChartRelease;
  /** The releases that the helmfile no longer deploys, as last deployed. An uninstall needs their hooks. */
  dropped?: { release: HelmfileRelease; objects: RenderedObject[] }[];
  /** The upgrade policy that was in force, as plain data. */
  upgradePolicy?: Json;
}

export const contentSchema: z.ZodType<RevisionContent> = contentFields;
