// Picks the objects that a type of deploy handles, and plans each of them.
import { groupBy } from '../base/group-by.ts';
import type { DesiredManifest } from '../desired/manifest.ts';
import { type DesiredObject, readDesiredObjects } from '../desired/object.ts';
import type { DeployType } from '../objects/annotations/directives.ts';
import { releaseKey } from '../objects/helmfile-release.ts';
import { namespaceRef, refId } from '../objects/object.ts';
import { stateOf } from '../state/lifecycle.ts';
import type { Change } from './change.ts';
import { planObject } from './changes/plan-object.ts';
import { planDefinition, withoutReplacedContainers } from './changes/shared-name.ts';
import type { UpgradeTargets } from './changes/upgrade/targets.ts';
import type { ManifestContext, OtherOwners } from './manifest-context.ts';
import type { ReleasePlan } from './release-plan.ts';

interface Staging {
  context: ManifestContext;
  otherOwners: OtherOwners;
  upgrade: UpgradeTargets;
  /** The manifest's, for the objects of no release. */
  deployType: DeployType;
  releases: ReleasePlan[];
}

interface Staged {
  changes: Change[];
  handled: DesiredObject[];
  /** Uninstall hooks that cannot run. */
  leftOut: DesiredObject[];
}

/** An uninstall leaves out such a hook: it creates no namespace or CRD, so it could never finish otherwise. */
function lacksNamespaceOrCrd({ source }: DesiredObject, { discovery, live }: ManifestContext): boolean {
  const { namespace = '' } = source.metadata;
  const isTerminating = live.objects.get(refId(namespaceRef(namespace)))?.metadata.deletionTimestamp !== undefined;
  return isTerminating || live.missingNamespaces.has(namespace) || !discovery.find(source);
}

/** A resumed uninstall runs only its post hooks. An unselected component is neither recreated nor waited for. */
function withRunDirectives(object: DesiredObject, isResumed: boolean, { unselected }: UpgradeTargets): DesiredObject {
  const directives = { ...object.directives };
  const { stages, resourcePolicies, tracking } = directives;
  if (isResumed) directives.stages = { ...stages, delete: stages.delete.filter((stage) => stage === 'post') };
  if (unselected.has(object.id)) {
    directives.resourcePolicies = [...resourcePolicies, 'skip-recreate'];
    directives.tracking = { ...tracking, blocking: false };
  }
  return { ...object, directives };
}

/** Plans those of `desiredObjects` that their release's type of deploy handles, and all of `additional`. */
export async function planStaged(
  desiredObjects: DesiredObject[],
  additional: DesiredObject[],
  staging: Staging,
): Promise<Staged> {
  const { context, otherOwners, upgrade } = staging;
  const releases = new Map(staging.releases.map((release) => [release.key, release]));
  const releaseOf = ({ release }: DesiredObject): ReleasePlan | undefined =>
    release && releases.get(releaseKey(release));
  const typeOf = (object: DesiredObject): DeployType => (releaseOf(object) ?? staging).deployType;
  const isResumed = (object: DesiredObject): boolean =>
    (releaseOf(object)?.record?.status ?? stateOf(context.desired.history.record)) === 'uninstalling';
  const definitions = groupBy(desiredObjects, ({ id }) => id);
  const planOne = async (object: DesiredObject): Promise<Change> => {
    const [group = [], target] = [definitions.get(object.id), upgrade.targets.get(object.id)];
    const change = await (group.length > 1
      ? planDefinition(object, group, typeOf(object), context, target)
      : planObject(object, context, target));
    const release = releaseOf(object)?.key;
    return release ? { ...change, release } : change;
  };
  const removes = (object: DesiredObject): boolean => typeOf(object) === 'delete';
  const staged = desiredObjects
    .map((object) => withRunDirectives(object, isResumed(object), upgrade))
    .filter((object) => object.directives.stages[typeOf(object)].length > 0 && !upgrade.skipped.has(object.id))
    // An uninstall leaves alone what another manifest or release now renders.
    .filter((object) => !(removes(object) && otherOwners.rendered.has(object.id)));
  const leftOut = staged.filter((object) => removes(object) && lacksNamespaceOrCrd(object, context));
  const handled = [...staged.filter((object) => !leftOut.includes(object)), ...additional];
  return { changes: await Promise.all(withoutReplacedContainers(handled).map(planOne)), handled, leftOut };
}

/** Plans the uninstall hooks of the releases that the run removes. They get no inventory entry: nothing prunes them. */
export async function planUninstallHooks(staging: Staging): Promise<Staged> {
  const { context, releases } = staging;
  const objects = releases.flatMap(({ status, dropped }) =>
    status === 'removed' && dropped?.runsHooks ? dropped.objects : [],
  );
  const content = { ...context.desired.content, objects, chart: undefined };
  const desired: DesiredManifest = { ...context.desired, kind: 'uninstall', deployType: 'delete', content };
  const { desiredObjects } = readDesiredObjects(desired, context.owner);
  const staged = await planStaged(desiredObjects, [], { ...staging, context: { ...context, desired } });
  return { ...staged, changes: staged.changes.map((change) => ({ ...change, entry: undefined })) };
}
