// Plans a whole run. Reads the cluster and asks it for dry runs; never writes.

import type { Problem } from '../base/errors.ts';
import { groupBy } from '../base/group-by.ts';
import { jsonEqual } from '../base/json.ts';
import { problem, refuseIfAny } from '../contract/notes.ts';
import { type DesiredManifest, managerOf, previousOf, prunes, recordedOf } from '../desired/manifest.ts';
import { type DesiredObject, readDesiredObjects, sourcesById } from '../desired/object.ts';
import {
  describeObject,
  isNamespace,
  type KubeObject,
  type ObjectId,
  type ObjectRef,
  refId,
  refOf,
} from '../objects/object.ts';
import { autoscalerFinder, ScalerListings } from './changes/fields/autoscalers.ts';
import { readLiveObjects } from './changes/live-objects.ts';
import type { ManifestContext, OtherOwners } from './manifest-context.ts';
import { planManifest } from './manifest-plan.ts';
import type { ManifestPlan, PlanContext } from './plan.ts';
import { guardDestructiveChanges } from './prune/destructive.ts';
import { type DiffOf, deferFixableRejections, rejectionProblems } from './rejections.ts';
import { WarningCollector } from './server-warnings.ts';
import { skipIfUnchanged, suspendedManifestPlan } from './skipped-manifest.ts';

/** The part of the project that a run leaves alone. */
export interface Outside {
  /** The inventories of its manifests. */
  listed: ObjectRef[];
  rendered: OtherOwners['renderedElsewhere'];
}

interface Prepared {
  desired: DesiredManifest;
  desiredObjects: DesiredObject[];
}

/** Two manifests may share an object, such as a namespace, if they agree on it. Within one, only hooks may share a name. */
function duplicateProblems(prepared: Prepared[]): Problem[] {
  const seen = new Map<ObjectId, { manifest: string; bodies: KubeObject[] }>();
  return prepared.flatMap(({ desired: { manifest }, desiredObjects }) =>
    [...groupBy(desiredObjects, ({ id }) => id)].flatMap(([id, definitions]) => {
      const [first, bodies] = [seen.get(id), definitions.map(({ body }) => body)];
      seen.set(id, { manifest: manifest.name, bodies });
      const isRepeated = definitions.filter(({ directives }) => !directives.hook).length > 1;
      if (!bodies[0] || (!isRepeated && (!first || jsonEqual(first.bodies, bodies)))) return [];
      const where = isRepeated ? 'twice' : `differently by manifest ${first?.manifest}`;
      return [problem(manifest.name, `${describeObject(bodies[0])} is rendered ${where}`, 'Keep one of the two.')];
    }),
  );
}

/** A deletion that two manifests agree on happens once; the later one only forgets the object. */
function withoutRepeatedDeletions(manifests: ManifestPlan[]): ManifestPlan[] {
  const seen = new Set<ObjectId>();
  return manifests.map((manifest) => {
    const repeated = manifest.deletions.filter(({ id }) => seen.has(id)).map(({ id }) => id);
    const deletions = manifest.deletions.filter(({ id }) => !seen.has(id));
    for (const { id } of deletions) seen.add(id);
    return { ...manifest, deletions, released: [...manifest.released, ...repeated] };
  });
}

/** The deployed objects that will need a dry run, as far as the state can tell. */
function expectedUpdates({ desired, desiredObjects }: Prepared, { sync }: PlanContext): ObjectRef[] {
  const recorded = recordedOf(desired);
  return desiredObjects
    .filter(({ id, entry }) => recorded.has(id) && (!sync || recorded.get(id)?.sentHash !== entry.sentHash))
    .map(({ source }) => refOf(source));
}

/** Compares each manifest with the cluster. A rejected write stays in the result, as a change whose `dryRun` is the error. */
export async function compareWithCluster(
  context: PlanContext,
  desiredManifests: DesiredManifest[],
  outside: Outside,
): Promise<{ manifests: ManifestPlan[]; problems: Problem[] }> {
  const read = desiredManifests.map((desired) => ({ desired, ...readDesiredObjects(desired, context.owner) }));
  const active = read.filter(({ desired }) => desired.kind !== 'suspended');
  const deploying = active.filter(({ desired }) => desired.kind !== 'uninstall');
  refuseIfAny([...deploying.flatMap(({ problems }) => problems), ...duplicateProblems(deploying)]);

  const sources = deploying.flatMap(({ desiredObjects }) => desiredObjects.map(({ source }) => source));
  const inventory = active.flatMap(({ desired }) => desired.history.inventory);
  const namespaces = deploying.flatMap(({ desired }) => desired.content.createNamespaces);
  if (context.providedNamespace) namespaces.push(context.providedNamespace);
  const refs = active.flatMap(({ desiredObjects }) => desiredObjects.map(({ source }) => refOf(source)));
  const dropped = active.flatMap(
    ({ desired }) => desired.releases?.flatMap((each) => each.dropped?.objects ?? []) ?? [],
  );
  const rendered = new Set(deploying.flatMap(({ desiredObjects }) => desiredObjects.map(({ id }) => id)));
  const prunable = active.flatMap(({ desired }) => (prunes(desired, context) ? desired.history.inventory : []));
  const pruned = new Set(prunable.map(refId).filter((id) => !rendered.has(id)));
  const expected = deploying.flatMap((prepared) => expectedUpdates(prepared, context));
  const scalers = context.readAhead?.scalers ?? new ScalerListings(context);
  const findAutoscaler = autoscalerFinder(scalers.expect(expected), sources, pruned);
  const live = await readLiveObjects(
    context,
    [...refs, ...dropped.map(({ object }) => refOf(object)), ...inventory],
    namespaces,
    inventory,
  );

  const otherOwners: OtherOwners = {
    rendered,
    listedElsewhere: new Set(outside.listed.map(refId)),
    suspended: new Set(
      read.flatMap(({ desired, desiredObjects }) =>
        desired.kind === 'suspended' ? desiredObjects.map(({ id }) => id) : [],
      ),
    ),
    renderedElsewhere: outside.rendered,
  };
  const shared = {
    ...context,
    live,
    plannedNamespaces: new Set([...namespaces, ...sources.filter(isNamespace).map(({ metadata }) => metadata.name)]),
    findAutoscaler,
  };
  const planned = await Promise.all(
    read.map(({ desired, desiredObjects, notes }) => {
      if (desired.kind === 'suspended') return { plan: suspendedManifestPlan(desired), problems: [] };
      const manifestContext: ManifestContext = {
        ...shared,
        desired: { ...desired, notes: [...desired.notes, ...notes] },
        manager: managerOf(desired.manifest),
        recorded: recordedOf(desired),
        previous: previousOf(desired),
        attempts: desired.history.attempts.map(sourcesById),
      };
      return planManifest(desiredObjects, manifestContext, otherOwners);
    }),
  );
  return { manifests: planned.map(({ plan }) => plan), problems: planned.flatMap(({ problems }) => problems) };
}

async function planOnce(
  context: PlanContext,
  desiredManifests: DesiredManifest[],
  outside: Outside,
  diffOf?: DiffOf,
): Promise<ManifestPlan[]> {
  const listed = [
    ...outside.listed,
    ...desiredManifests.flatMap((desired) => (desired.kind === 'suspended' ? desired.history.inventory : [])),
  ];
  const compared = await compareWithCluster(context, desiredManifests, { ...outside, listed });
  const manifests = deferFixableRejections(compared.manifests);
  refuseIfAny([...compared.problems, ...manifests.flatMap((manifest) => rejectionProblems(manifest, diffOf))]);
  const guarded = await guardDestructiveChanges(context, withoutRepeatedDeletions(manifests), listed);
  // A deletion that was withdrawn is no reason to deploy.
  return guarded.map((manifest) => skipIfUnchanged(manifest, context));
}

async function planAtNextRevisions(
  context: PlanContext,
  desiredManifests: DesiredManifest[],
  outside: Outside,
  diffOf?: DiffOf,
): Promise<ManifestPlan[]> {
  const plans = await planOnce(context, desiredManifests, outside, diffOf);
  const due = new Map(plans.map((plan) => [plan.desired.manifest, dueReleasesOf(plan)]));
  if (![...due.values()].some(Boolean)) return plans;
  // These charts were rendered with the last release's revision, to compare them. They deploy, so plan with the next.
  const next = desiredManifests.map(async (desired) => {
    const releases = due.get(desired.manifest);
    if (desired.kind !== 'deploy' || !releases) return desired;
    return { ...desired, forDeploy: undefined, ...(await desired.forDeploy?.(releases)) };
  });
  return planAtNextRevisions(context, await Promise.all(next), outside, diffOf);
}

/** For a manifest that deploys although it was rendered with its last release values: the releases concerned. */
function dueReleasesOf({ status, desired, releases = [] }: ManifestPlan): string[] | undefined {
  if (status !== 'deploy' || desired.kind !== 'deploy' || !desired.forDeploy) return undefined;
  const due = releases.filter((release) => release.status === 'deploy' && desired.kept?.includes(release.key));
  return desired.kept && due.length === 0 ? undefined : due.map(({ key }) => key);
}

/** What an apply of these manifests would do. Throws with every problem that would stop it. */
export async function planRun(
  context: PlanContext,
  desiredManifests: DesiredManifest[],
  outside: Outside,
  diffOf?: DiffOf,
): Promise<ManifestPlan[]> {
  const warnings = new WarningCollector(context.cluster);
  try {
    const plans = await planAtNextRevisions(
      { ...context, cluster: warnings.cluster },
      desiredManifests,
      outside,
      diffOf,
    );
    return plans.map((plan) => ({ ...plan, serverWarnings: warnings.take(plan.objects) }));
  } finally {
    warnings.logOthers();
  }
}
