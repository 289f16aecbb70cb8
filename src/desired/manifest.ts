import { hashJson, type Json } from '../base/json.ts';
import type { Manifest } from '../config/manifest.ts';
import { typeInfoOf } from '../config/manifest-types.ts';
import type { Note } from '../contract/documents.ts';
import type { ManifestType } from '../contract/manifest-type.ts';
import type { UpgradePolicy } from '../contract/upgrade-policy.ts';
import type { DeployType } from '../objects/annotations/directives.ts';
import type { HelmfileRelease, SyncHook } from '../objects/helmfile-release.ts';
import { type KubeObject, type ObjectId, objectId, refId } from '../objects/object.ts';
import type { PathsByObject, RenderedObject } from '../objects/rendered.ts';
import { isUnfinished } from '../state/lifecycle.ts';
import type { InventoryEntry, ManifestRecord, ReleaseRecord, RevisionContent } from '../state/records.ts';

type ManifestSettings = Omit<Manifest, 'source' | 'tags'> & { type: ManifestType; defaultNamespace?: string };

/** What state remembers of one manifest. */
export interface History {
  record?: ManifestRecord;
  /** The record's inventory, and the objects that Go Tazuna or Helm has deployed since. */
  inventory: InventoryEntry[];
  /** The last successful revision, with the releases of a helmfile that have succeeded since. */
  previous?: RevisionContent;
  /** `previous` comes from a release that Helm made, and is not in the record yet. */
  previousIsImported: boolean;
  /** The latest revision in Helm's own record of the release. */
  helmRevision?: number;
  /** The revisions after `previous`, none of which succeeded. */
  attempts: RevisionContent[];
}

/** An object that has moved, as its former manifest last deployed it. */
export interface Inherited {
  source: KubeObject;
  entry?: InventoryEntry;
  /** That manifest's upgrade baseline. */
  baseline?: Json;
}

/** What one release of a helmfile should become. */
export interface DesiredRelease extends HelmfileRelease {
  key: string;
  record?: ReleaseRecord;
  deployType: DeployType;
  /** Set if the manifest no longer deploys it. */
  dropped?: {
    /** As last deployed. */
    objects: RenderedObject[];
    runsHooks: boolean;
    /** Another manifest deploys a release of this name. */
    isTaken: boolean;
    /** The helmfile still has it, but its selectors leave it out. */
    isLeftOut: boolean;
  };
}

interface ManifestBase {
  manifest: ManifestSettings;
  history: History;
  content: RevisionContent;
  /** Selects the hooks and `werf.io/deploy-on` stages that run. */
  deployType: DeployType;
  /** A helmfile's releases. Each has a `deployType` of its own. */
  releases?: DesiredRelease[];
  notes: Note[];
}

/** Installs or upgrades to a render of the source. */
export interface Deploy extends ManifestBase {
  kind: 'deploy';
  /** The objects that have moved here from other manifests. */
  inherited: ReadonlyMap<ObjectId, Inherited>;
  /** The fields that `--image` set, in this run or an earlier one. */
  imagePaths: PathsByObject;
  /**
   * Present if `content` was rendered with the last deploy's release values, to find out whether anything changed.
   * Returns the render with the next release values, which a deploy must use. In a helmfile, only the releases in
   * `kept` have the last values, and only those in `due` get the next.
   */
  forDeploy?: (due: string[]) => Promise<Pick<Deploy, 'content' | 'imagePaths' | 'forDeploy' | 'kept'>>;
  kept?: string[];
  /** The keys of a helmfile's releases that are installed already, and of those that its selectors leave out. */
  upgrades?: ReadonlySet<string>;
  leftOut?: string[];
  syncHooks?: SyncHook[];
}

/** Restores an earlier revision, which is `content`. */
export interface Rollback extends ManifestBase {
  kind: 'rollback';
  revision: number;
  /** The commit that the revision comes from. */
  commit?: string;
  runId?: string;
  /** The objects that later revisions added. The rollback may delete only these. */
  undone: ReadonlySet<ObjectId>;
  /** The hash of the source that is rolled back. The manifest is suspended while its source has this hash. */
  heldSource?: string;
  /** The fields with values from secret providers, which keep their live value. */
  keptPaths: PathsByObject;
}

/** What one manifest should become. The commands differ only in this: all use the same planner and executor. */
export type DesiredManifest =
  | Deploy
  | Rollback
  // `--sync` leaves it alone, because a rollback undid this very source. JSON and state call this `held`.
  | (ManifestBase & { kind: 'suspended' })
  // `content` is the last successful revision, and is only compared. If that was a rollback, it has `keptPaths`.
  | (ManifestBase & { kind: 'drift'; keptPaths: PathsByObject })
  // `content` is the last revision, which has the uninstall hooks.
  | (ManifestBase & { kind: 'uninstall' });

export function settingsOf({ source, tags: _tags, ...settings }: Manifest): ManifestSettings {
  return { ...settings, type: source.type, defaultNamespace: typeInfoOf(source).defaultNamespace(source) };
}

export function imagePathsOf(desired: DesiredManifest): PathsByObject {
  return desired.kind === 'deploy' ? desired.imagePaths : {};
}

export function inheritedOf(desired: DesiredManifest): ReadonlyMap<ObjectId, Inherited> {
  return desired.kind === 'deploy' ? desired.inherited : new Map();
}

export function managerOf(manifest: ManifestSettings): string {
  return typeInfoOf(manifest).fieldManager;
}

/** The upgrade policy that a revision was deployed under. */
export function policyOf(content: RevisionContent | undefined): UpgradePolicy | undefined {
  return content?.upgradePolicy as UpgradePolicy | undefined;
}

/** Equal for two revisions that were asked to deploy the same. */
export function summaryHash({ sourceHash, chart, images, upgradePolicy }: RevisionContent): string {
  return hashJson({ sourceHash, chart, images, upgradePolicy });
}

export function prunes({ kind, manifest }: DesiredManifest, options: { prune: boolean }): boolean {
  return options.prune || kind === 'uninstall' || typeInfoOf(manifest).alwaysPrunes;
}

/** Each object as it was last deployed successfully, by this manifest or by the one that it moved from. */
export function previousOf(desired: DesiredManifest): Map<ObjectId, KubeObject> {
  const { objects = [], dropped = [] } = desired.history.previous ?? {};
  const all = [...dropped.flatMap((release) => release.objects), ...objects];
  const previous = new Map(all.map(({ object }) => [objectId(object), object]));
  for (const [id, { source }] of inheritedOf(desired)) if (!previous.has(id)) previous.set(id, source);
  return previous;
}

/** Each object's inventory entry, in this manifest or in the one that it moved from. */
export function recordedOf(desired: DesiredManifest): Map<ObjectId, InventoryEntry> {
  const moved = [...inheritedOf(desired).values()].flatMap(({ entry }) => entry ?? []);
  return new Map([...moved, ...desired.history.inventory].map((entry) => [refId(entry), entry]));
}

export function lastRunIsUnfinished({ record }: History): boolean {
  return isUnfinished(record);
}
