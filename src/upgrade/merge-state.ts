// The state that the steps of one merge share. Ids here are stable ids: see classify/generations.ts.
import type { HeldChange, Note } from '../contract/documents.ts';
import type { UpgradePolicy, UpgradeRow } from '../contract/upgrade-policy.ts';
import type { KubeObject, ObjectId } from '../objects/object.ts';
import type { ObjectRecord } from './baseline.ts';

/** Which rule and which component an object belongs to. */
export interface Role {
  /** The rule for the object as a whole. */
  row: UpgradeRow;
  /** Absent for an object of the whole application. */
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

/** The merge of one object that will exist after the run. The steps edit `target` and `record`, which are copies. */
export interface ObjectMerge extends Role {
  id: ObjectId;
  /** Absent when the source dropped it. */
  source?: KubeObject;
  live?: KubeObject;
  target: KubeObject;
  /** Its component is not selected, so neither the object nor its record changes. */
  skipped: boolean;
  record: ObjectRecord;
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
  records: ReadonlyMap<ObjectId, ObjectRecord>;
  absentClaims: ReadonlySet<ObjectId>;
}

export interface MergeState extends Inputs, Findings {
  roles: ReadonlyMap<ObjectId, Role>;
  /** How the source's workloads use each claim, ConfigMap and Secret. */
  uses: ReadonlyMap<ObjectId, Use[]>;
  components: Map<string, Component>;
  merges: Map<ObjectId, ObjectMerge>;
}

export interface Use {
  component: string;
  as: 'volume' | 'variables';
  /** Absent when all keys are used. */
  keys?: string[];
}

export function addNote(findings: Findings, severity: Note['severity'], message: string, object?: ObjectId): void {
  if (findings.notes.some((other) => other.object === object && other.note.message === message)) return;
  findings.notes.push({ ...(object ? { object } : {}), note: { severity, topic: 'upgrade-policy', message } });
}
