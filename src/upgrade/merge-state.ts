// What the steps of one merge share. Objects go by their stable names here: see generations.ts.
import type { HeldChange, Note } from '../contract/documents.ts';
import type { UpgradePolicy, UpgradeRow } from '../contract/upgrade-policy.ts';
import type { KubeObject, ObjectId } from '../objects/object.ts';
import type { ObjectMemory } from './baseline.ts';

/** What an object is to the application. */
export interface Role {
  /** The rule for the object as a whole. */
  row: UpgradeRow;
  /** Absent: it belongs to the application. */
  component?: string;
}

export interface Component {
  selected: boolean;
  /** The new source has it. */
  published: boolean;
  installed: boolean;
  /** It is installed, or this run creates it. */
  available: boolean;
}

/** An object that will exist after the run. `target` and `memory` are private copies that the steps edit. */
export interface Draft extends Role {
  id: ObjectId;
  /** Absent when the source dropped it. */
  source?: KubeObject;
  live?: KubeObject;
  target: KubeObject;
  /** Part of an unselected component: neither it nor its memory changes. */
  frozen: boolean;
  memory: ObjectMemory;
  /** The items whose customisation the merge overwrites. */
  overwritten: string[];
}

export interface Findings {
  held: HeldChange[];
  notes: { object?: ObjectId; note: Note }[];
}

export interface Inputs {
  policy: UpgradePolicy;
  source: ReadonlyMap<ObjectId, KubeObject>;
  live: ReadonlyMap<ObjectId, KubeObject>;
  memories: ReadonlyMap<ObjectId, ObjectMemory>;
  absentClaims: ReadonlySet<ObjectId>;
}

export interface Scene extends Inputs, Findings {
  roles: ReadonlyMap<ObjectId, Role>;
  /** How the source's workloads use each claim, ConfigMap and Secret. */
  uses: ReadonlyMap<ObjectId, Use[]>;
  components: Map<string, Component>;
  drafts: Map<ObjectId, Draft>;
}

export interface Use {
  component: string;
  as: 'volume' | 'variables';
  /** Absent: all of them. */
  keys?: string[];
}

export function addNote(findings: Findings, severity: Note['severity'], message: string, object?: ObjectId): void {
  if (findings.notes.some((other) => other.object === object && other.note.message === message)) return;
  findings.notes.push({ ...(object ? { object } : {}), note: { severity, topic: 'upgrade-policy', message } });
}
