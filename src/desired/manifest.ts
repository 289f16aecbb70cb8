import { hashJson, type Json } from '../base/json.ts';
import type { Manifest } from '../config/manifest.ts';
import type { Note } from '../contract/documents.ts';
import type { ManifestType } from '../contract/manifest-type.ts';
import type { UpgradePolicy } from '../contract/upgrade-policy.ts';
import type { DeployType } from '../objects/annotations/directives.ts';
import { type KubeObject, type ObjectId, objectId, refId } from '../objects/object.ts';
import type { PathsByObject, ReleaseName } from '../objects/rendered.ts';
import type { InventoryEntry, ManifestRecord, RevisionContent } from '../state/records.ts';

export type ManifestSettings = Omit<Manifest, 'source' | 'tags'> & { type: ManifestType; defaultNamespace?: string };

/** What state remembers of one manifest. */
export interface History {
  record?: ManifestRecord;
  /** The record's inventory, and what another tool's newer state adds to it. */
  inventory: InventoryEntry[];
  /** The last successful revision. */
  previous?: RevisionContent;
  /** `previous` comes from a release that Helm made, and is not in the record yet. */
  previousIsImported: boolean;
  /** The latest revision in Helm's own record of the release. */
  helmRevision?: number;
  /** The revisions after `previous`, none of which succeeded. */
  attempts: RevisionContent[];
}

/** An object as the manifest that it comes from last deployed it. */
export interface Inherited {
  source: KubeObject;
  entry?: InventoryEntry;
  /** That manifest's upgrade baseline. */
  baseline?: Json;
}

/** What one manifest should become. Apply, rollback and destroy differ only in this. */
export interface DesiredManifest {
  manifest: ManifestSettings;
  history: History;
  /** Of the objects that have moved here. */
  inherited?: ReadonlyMap<ObjectId, Inherited>;
  deployType: DeployType;
  /** For a `delete`, the last revision: it holds the uninstall hooks. */
  content: RevisionContent;
  /** Where `--image` values landed, this run's or recorded ones. */
  imagePaths: PathsByObject;
  /** Fields that keep their live value, besides those of `ignoreFields`. */
  keptPaths: PathsByObject;
  /** Narrows `keptPaths`, outside Secrets, to the fields whose live value holds other secrets than the stored one. */
  isRotated?: (stored: Json | undefined, live: Json | undefined) => boolean;
  /**
   * Set where `content` was rendered with the release values of the last deploy, to tell whether anything has changed.
   * Gives the render with the next ones, which a deploy must use.
   */
  forDeploy?: () => Promise<Pick<DesiredManifest, 'content' | 'imagePaths'>>;
  /** `content` is a stored revision, not a render. */
  fromState?: boolean;
  /** The Helm releases that the run deploys. One that this manifest gives up may have been handed on. */
  releasesInUse?: ReleaseName[];
  /** Left alone, because a rollback undid this very source. */
  held: boolean;
  /** `undone` are the objects that it may delete, and `heldSource` the source that must not come back. */
  rollback?: { revision: number; undone: ReadonlySet<ObjectId>; heldSource?: string };
  notes: Note[];
}

/** The field manager that a manifest writes as. */
export function managerOf(manifest: ManifestSettings): string {
  return manifest.type === 'helm' ? 'helm' : 'tazuna';
}

/** The upgrade policy that a revision was deployed under. */
export function policyOf(content: RevisionContent | undefined): UpgradePolicy | undefined {
  return content?.upgradePolicy as UpgradePolicy | undefined;
}

/** Equal for two revisions that were asked to deploy the same. */
export function summaryHash({ sourceHash, chart, images, upgradePolicy }: RevisionContent): string {
  return hashJson({ sourceHash, chart, images, upgradePolicy });
}

export function prunes({ deployType, manifest }: DesiredManifest, options: { prune: boolean }): boolean {
  return options.prune || deployType === 'delete' || manifest.type === 'helm';
}

/** Each object as it was last deployed successfully, by this manifest or by the one that it comes from. */
export function previousOf({ history, inherited }: DesiredManifest): Map<ObjectId, KubeObject> {
  const previous = new Map(history.previous?.objects.map(({ object }) => [objectId(object), object]));
  for (const [id, { source }] of inherited ?? []) if (!previous.has(id)) previous.set(id, source);
  return previous;
}

/** Each object's inventory entry, likewise. */
export function recordedOf({ history, inherited }: DesiredManifest): Map<ObjectId, InventoryEntry> {
  const moved = [...(inherited?.values() ?? [])].flatMap(({ entry }) => entry ?? []);
  return new Map([...moved, ...history.inventory].map((entry) => [refId(entry), entry]));
}

export function lastRunIsUnfinished({ record }: History): boolean {
  const last = record?.revisions.at(-1);
  return record?.uninstalling ?? (last !== undefined && last.status !== 'succeeded');
}
