// The JSON that the engine prints. A public contract: add fields, never change or remove one.

import type { ErrorReport, Problem } from '../base/errors.ts';
import type { DeployType } from '../objects/annotations/directives.ts';
import type { ObjectRef } from '../objects/object.ts';
import type { Fleet, Green, TargetStatus } from './fleet.ts';
import type { ManifestType, Tool } from './manifest-type.ts';
import type { PreviewsDocument } from './previews.ts';
import type { UpgradeRow, UpgradeVerb } from './upgrade-policy.ts';

export const DOCUMENT_FORMAT = 1;
/** Counts the changes to what a plan's facts are. A review that names no version has facts of version 1. */
export const FACTS_VERSION = 2;

interface Versioned {
  formatVersion: typeof DOCUMENT_FORMAT;
}

export const CHANGE_ACTIONS = ['create', 'update', 'recreate', 'delete'] as const;
export type ChangeAction = (typeof CHANGE_ACTIONS)[number];
export type Summary = Record<ChangeAction | 'unchanged', number>;

/** Where a plan applies. */
export interface Target {
  /** Hash of the cluster's UID (else its address), the state namespace and the environment. Fingerprints are tied to it. */
  id: string;
  project?: string;
  environment?: string;
  context: string;
  /** UID of `kube-system`; absent when the identity may not read it. */
  clusterUid?: string;
  /** Hash of the server's address. Present in place of `clusterUid`. */
  serverHash?: string;
  stateNamespace: string;
}

/** Something that a reviewer should know. Plain text, never Markdown. */
export interface Note {
  severity: 'info' | 'warning';
  topic:
    | 'not-checked'
    | 'approximate'
    | 'takeover'
    | 'field-owner'
    | 'reverts-edit'
    | 'kept-field'
    | 'ignored-change'
    | 'unstable'
    | 'lifecycle'
    | 'annotation'
    | 'dependency'
    | 'not-pruned'
    | 'hold'
    | 'undeployed-base'
    | 'upgrade-policy'
    | 'source'
    | 'server-warning'
    | 'preflight'
    | 'policy'
    | 'freeze'
    | 'preview';
  message: string;
  /** Set on a check's finding for which an apply is refused. */
  denies?: true;
}

export interface Highlight {
  topic: 'image' | 'restart' | 'replicas' | 'rbac' | 'exposure' | 'settings' | 'resources';
  /** The object's name. */
  subject: string;
  /** Such as `image 1.4.1 → 1.5.0`. */
  text: string;
}

/** What a review must have to cover a change. */
export interface Fingerprints {
  /** One for each fact, such as a changed field. No facts means nothing to review. */
  facts: string[];
  /** Stands for all the facts. */
  fingerprint: string;
  /** Of a new object: what it must not lose after the review, as `SUBJECT:PARTS`. */
  outlines?: string[];
  /** The fingerprints that a review with facts of version 1 has for this change, if those differ. */
  version1?: { facts?: string[]; fingerprint: string };
}

export interface ChangeDocument extends ObjectRef, Fingerprints {
  action: ChangeAction;
  /** Redacted unified diff of the object as YAML, without file headers. Empty when no value changes. */
  diff: string;
  /** What would be lost, as a sentence. Present only on a destructive change. */
  destructive?: string;
  /**
   * Set when only a name's hash suffix changes, on the create and the delete. The create's diff is against the old
   * object.
   */
  renamedFrom?: string;
  renamedTo?: string;
  highlights: Highlight[];
  notes: Note[];
}

/** A vendor's change that the upgrade policy keeps back. Never holds a value. */
export interface HeldChange {
  object: ObjectRef;
  row: UpgradeRow;
  verb: UpgradeVerb;
  /** The variable, key, port or field; empty for a whole object. */
  item: string;
  /** The rule that holds it, as a sentence. */
  reason: string;
  /** One line of YAML for `upgradePolicy` that lets it through; absent where nothing can. */
  accept?: string;
}

/** Why a run deletes an object. `failed` happens only if the object's own wait fails. */
export type DeletionCause = 'prune' | 'recreate' | 'next-stage' | 'succeeded' | 'uninstall' | 'failed';

export interface ManifestDocument {
  name: string;
  type: ManifestType;
  /** `held`: suspended after a rollback. `removed`: no longer in tazuna.yaml. */
  status: 'deploy' | 'unchanged' | 'held' | 'removed';
  deployType: DeployType;
  origin?: string;
  /** The origin of the last successful revision, if it was different. */
  previousOrigin?: string;
  /** Of a `type: helm` manifest. `previousVersion` is absent on a first install. */
  chart?: { name: string; version: string; previousVersion?: string };
  changes: ChangeDocument[];
  /** Changes to objects that this run only stores for later, such as rollback hooks. Absent when there is none. */
  stored?: ChangeDocument[];
  /** Every object that the run may delete, also after writing it. Absent when there is none. */
  deletions?: (ObjectRef & { causes: DeletionCause[] })[];
  unchanged: number;
  held: HeldChange[];
  /** Set when nothing deploys, but the upgrade policy holds a changed source, or is turned on or off. */
  upgradeNews?: true;
  notes: Note[];
  /** Fingerprint of all the manifest's facts. */
  fingerprint: string;
  version1?: Fingerprints['version1'];
}

/** `from` goes before `to`. Edges that other edges imply are left out. */
export interface OrderGraph {
  nodes: { id: string; manifest: string; label: string }[];
  edges: { from: string; to: string }[];
}

export interface PlanDocument extends Versioned {
  kind: 'plan';
  target: Target;
  digest: string;
  factsVersion?: typeof FACTS_VERSION;
  /** The `--image` flags that match an image, as sorted `NAME=REF`. Absent when there is none. */
  images?: string[];
  /** Whether an apply would deploy anything: an object or a stored one changes, or a last run must be finished. */
  hasChanges: boolean;
  summary: Summary;
  /** The commits at which the selected manifests were last deployed successfully, without repeats. */
  deployedCommits: string[];
  /** The commits of runs that have begun to change them since, and have failed or are still going. */
  unfinishedCommits: string[];
  manifests: ManifestDocument[];
  notes: Note[];
  /** Set when a finding in `notes` denies, so that an apply of this plan would be refused. */
  refusal?: Pick<ErrorReport, 'code' | 'message'>;
  /**
   * Whether `--commit` is recorded as green here, and nothing would change. Only an apply judges the health now.
   * Absent unless an environment of the file has `context`, `after` or `soak`.
   */
  green?: boolean;
  order: OrderGraph;
}

/** The commits that are deployed wholly or in part, sorted. */
export function commitsInCluster({ deployedCommits, unfinishedCommits }: PlanDocument): string[] {
  return [...new Set([...deployedCommits, ...unfinishedCommits])].sort();
}

/** The manifests that are held after a rollback: in a plan, or once a run has ended. */
export function heldManifests(document: PlanDocument | ResultDocument): string[] {
  if (document.kind === 'result') return document.held ?? heldManifests(document.plan);
  return document.manifests.filter(({ status }) => status === 'held').map(({ name }) => name);
}

/** Why a wait failed, as far as a pod shows it. */
export interface Diagnosis {
  pod?: string;
  container?: string;
  reason: string;
  events: string[];
  logs: string[];
}

export interface StepDocument {
  /** Absent for the project's own tests. */
  manifest?: string;
  action: ChangeAction | 'wait' | 'test';
  object: ObjectRef;
  /** Set on a step that is not a planned change: a hook's removal after it has run, or its run in a second stage. */
  incidental?: true;
  /** `ignored`: it failed, and its `fail-mode` lets the run go on. */
  outcome: 'done' | 'failed' | 'ignored' | 'not-attempted';
  error?: string;
  diagnosis?: Diagnosis;
}

/** A change that the reviewed plan lacks. */
export interface UnreviewedChange extends ObjectRef {
  manifest: string;
  action: ChangeAction;
  /** Such as `sets spec.replicas` or `reverts an edit of data.mode`. Empty when only whole objects were reviewed. */
  reasons: string[];
}

/** An object that did not fail the run, and yet needs attention. */
export interface HealthNotice {
  manifest: string;
  object: ObjectRef;
  reason: string;
}

export interface ResultDocument extends Versioned {
  kind: 'result';
  command: 'apply' | 'rollback' | 'destroy';
  /** `refused`: a gate stopped the run before any write. */
  outcome: 'succeeded' | 'failed' | 'refused' | 'cancelled';
  plan: PlanDocument;
  steps: StepDocument[];
  unreviewed: UnreviewedChange[];
  /** Objects that wait for a person. Absent when there is none. */
  paused?: HealthNotice[];
  /** Objects that the run left unchanged, and that are not healthy. Absent when there is none. */
  unhealthy?: HealthNotice[];
  /** The server's warnings that the writes gave, and their dry runs did not. Absent when there is none. */
  serverWarnings?: HealthNotice[];
  /** The run's manifests that are held after a rollback now. Absent when there is none, or the run ended early. */
  held?: string[];
  /** After a failed apply: the revision that each failed manifest can be rolled back to. Absent when there is none. */
  rollbackTargets?: { manifest: string; revision: number }[];
  /** Of an apply whose plan has `green`. */
  green?: Green;
  /** What `--auto-rollback` did. */
  rollbacks: { manifest: string; toRevision: number; error?: string }[];
  error?: ErrorReport;
  durationMs: number;
}

export interface CheckDocument extends Versioned {
  kind: 'check';
  ok: boolean;
  problems: Problem[];
  manifests: { name: string; type: ManifestType; tags: string[] }[];
  /** The programs that rendering the selected manifests runs. */
  tools: Tool[];
  /** Set if the copy of kustomize inside kubectl is not enough. */
  standaloneKustomize?: true;
  /** Under `--environment`: the environments that it follows. Absent when there is none. */
  after?: string[];
  /** Present under `--environments`. */
  fleet?: Fleet;
}

export interface DriftDocument extends Versioned {
  kind: 'drift';
  target: Target;
  hasDrift: boolean;
  manifests: {
    name: string;
    /** Absent when nothing was ever applied. */
    revision?: number;
    /** `diff` goes from what was applied to what is live. */
    objects: (ObjectRef & { drift: 'modified' | 'missing'; diff: string; managers: string[] })[];
    notes: Note[];
  }[];
}

export interface StatusDocument extends Versioned {
  kind: 'status';
  target: Target;
  manifests: {
    name: string;
    revision?: number;
    objects: (ObjectRef & { status: 'Ready' | 'NotReady' | 'Missing' | 'Error'; detail?: string })[];
  }[];
}

/** What is deployed where. */
export interface FleetStatusDocument extends Versioned {
  kind: 'fleet-status';
  targets: TargetStatus[];
}

/** Printed under `--output json` by a command that fails before it has a document of its own. */
export interface ErrorDocument extends Versioned {
  kind: 'error';
  error: ErrorReport;
}

export type EngineDocument =
  | PlanDocument
  | ResultDocument
  | CheckDocument
  | DriftDocument
  | StatusDocument
  | FleetStatusDocument
  | PreviewsDocument
  | ErrorDocument;

export const PAST_TENSE: Record<ChangeAction, string> = {
  create: 'created',
  update: 'updated',
  recreate: 'recreated',
  delete: 'deleted',
};
