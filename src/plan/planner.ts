// Plans a whole run. Reads the cluster and asks it for dry runs; never writes.
import type { Problem } from '../base/errors.ts';
import { groupBy } from '../base/group-by.ts';
import { jsonEqual } from '../base/json.ts';
import { problem, refuseIfAny } from '../contract/notes.ts';
import { type Intent, previousOf, prunes, recordedOf } from '../desired/manifest.ts';
import { type Desired, desiredObjects, sourcesById } from '../desired/object.ts';
import {
  describeObject,
  isNamespace,
  type KubeObject,
  type ObjectId,
  type ObjectRef,
  refId,
  refOf,
} from '../objects/object.ts';
import { autoscalerFinder } from './changes/autoscalers.ts';
import { readLiveObjects } from './changes/live-objects.ts';
import { type DiffOf, settleRejections } from './changes/rejections.ts';
import { heldManifestPlan, restIfIdle } from './idle-manifest.ts';
import type { Surroundings } from './manifest-context.ts';
import { planManifest } from './manifest-plan.ts';
import type { Claims } from './other-owners.ts';
import type { ManifestPlan, PlanContext } from './plan.ts';
import { guardDestructiveChanges } from './prune/destructive.ts';

/** The part of the project that a run leaves alone. */
export interface Outside {
  /** The inventories of its manifests. */
  listed: ObjectRef[];
  rendered: Claims['renderedElsewhere'];
}

interface Prepared {
  intent: Intent;
  desired: Desired[];
}

/** Two manifests may share an object, such as a namespace, if they agree on it. Within one, only hooks may share a name. */
function duplicateProblems(prepared: Prepared[]): Problem[] {
  const seen = new Map<ObjectId, { manifest: string; bodies: KubeObject[] }>();
  return prepared.flatMap(({ intent: { manifest }, desired }) =>
    [...groupBy(desired, ({ id }) => id)].flatMap(([id, definitions]) => {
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

/** Compares each manifest with the cluster. A rejected write stays in the result, as a change with its `rejection`. */
export async function compareWithCluster(
  context: PlanContext,
  intents: Intent[],
  outside: Outside,
): Promise<{ manifests: ManifestPlan[]; problems: Problem[] }> {
  const read = intents.map((intent) => ({ intent, ...desiredObjects(intent, context.owner) }));
  const active = read.filter(({ intent }) => !intent.held);
  const deploying = active.filter(({ intent }) => intent.deployType !== 'delete');
  refuseIfAny([...deploying.flatMap(({ problems }) => problems), ...duplicateProblems(deploying)]);

  const sources = deploying.flatMap(({ desired }) => desired.map(({ source }) => source));
  const inventory = active.flatMap(({ intent }) => intent.history.inventory);
  const namespaces = deploying.flatMap(({ intent }) => intent.content.createNamespaces);
  const refs = active.flatMap(({ desired }) => desired.map(({ source }) => refOf(source)));
  const live = await readLiveObjects(context, [...refs, ...inventory], namespaces);

  const rendered = new Set(deploying.flatMap(({ desired }) => desired.map(({ id }) => id)));
  const claims: Claims = {
    rendered,
    listedElsewhere: new Set(outside.listed.map(refId)),
    held: new Set(read.flatMap(({ intent, desired }) => (intent.held ? desired.map(({ id }) => id) : []))),
    renderedElsewhere: outside.rendered,
  };
  const prunable = active.flatMap(({ intent }) => (prunes(intent, context) ? intent.history.inventory : []));
  const pruned = new Set(prunable.map(refId).filter((id) => !rendered.has(id)));
  const shared = {
    context,
    live,
    plannedNamespaces: new Set([...namespaces, ...sources.filter(isNamespace).map(({ metadata }) => metadata.name)]),
    findAutoscaler: autoscalerFinder(context, sources, pruned),
  };
  const planned = await Promise.all(
    read.map(({ intent, desired, notes }) => {
      if (intent.held) return { plan: heldManifestPlan(intent), problems: [] };
      const around: Surroundings = {
        ...shared,
        intent: { ...intent, notes: [...intent.notes, ...notes] },
        recorded: recordedOf(intent),
        previous: previousOf(intent),
        attempts: intent.history.attempts.map(sourcesById),
      };
      return planManifest(desired, around, claims);
    }),
  );
  return { manifests: planned.map(({ plan }) => plan), problems: planned.flatMap(({ problems }) => problems) };
}

async function planOnce(
  context: PlanContext,
  intents: Intent[],
  outside: Outside,
  diffOf?: DiffOf,
): Promise<ManifestPlan[]> {
  const listed = [...outside.listed, ...intents.flatMap((intent) => (intent.held ? intent.history.inventory : []))];
  const compared = await compareWithCluster(context, intents, { ...outside, listed });
  const { manifests, problems } = settleRejections(compared.manifests, diffOf);
  refuseIfAny([...compared.problems, ...problems]);
  const guarded = await guardDestructiveChanges(context, withoutRepeatedDeletions(manifests), listed);
  // A deletion that was withdrawn is no reason to deploy.
  return guarded.map((manifest) => restIfIdle(manifest, context));
}

/** What an apply of these intents would do. Throws with every problem that would stop it. */
export async function planRun(
  context: PlanContext,
  intents: Intent[],
  outside: Outside,
  diffOf?: DiffOf,
): Promise<ManifestPlan[]> {
  const plans = await planOnce(context, intents, outside, diffOf);
  const due = new Set(
    plans.filter(({ status, intent }) => status === 'deploy' && intent.forDeploy).map(({ intent }) => intent.manifest),
  );
  if (due.size === 0) return plans;
  // These charts deploy although their source is unchanged, as after drift, and so need the next release values.
  const next = intents.map(async (intent) =>
    due.has(intent.manifest) ? { ...intent, ...(await intent.forDeploy?.()), forDeploy: undefined } : intent,
  );
  return planRun(context, await Promise.all(next), outside, diffOf);
}
