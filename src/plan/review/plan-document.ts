import { stringAt } from '../../base/json.ts';
import {
  type ChangeDocument,
  DOCUMENT_FORMAT,
  type ManifestDocument,
  type Note,
  type PlanDocument,
  type Summary,
} from '../../contract/documents.ts';
import { info } from '../../contract/notes.ts';
import type { DesiredContext } from '../../desired/context.ts';
import { type Intent, lastRunIsUnfinished } from '../../desired/manifest.ts';
import { describeRef, type ObjectId } from '../../objects/object.ts';
import type { OperationGraph } from '../order/operation-graph.ts';
import { outlineOf } from '../order/outline.ts';
import { changesOf, isChange, type ManifestPlan, type ObjectPlan } from '../plan.ts';
import { deletionCausesOf, describeLaterDeletions } from '../prune/deletion-causes.ts';
import { publicFacts, viewOfChange } from './change-view.ts';
import { describeFact, factFingerprint, planDigest, setFingerprint } from './fingerprints.ts';

export interface DescribedPlan {
  document: PlanDocument;
  /** Says in words what a fact's fingerprint stands for. */
  explain(fingerprint: string): string | undefined;
}

const HASH_SUFFIX = /-(?:[2456789bcdfghkmt]{10}|[\da-f]{8,})$/;

function hasUpgradeNews({ needsRecording, held, intent: { content, history } }: ManifestPlan): boolean {
  const isSwitched = (content.upgradePolicy === undefined) !== (history.previous?.upgradePolicy === undefined);
  return needsRecording && (held.length > 0 || isSwitched);
}

/** Pairs each new hash-suffixed ConfigMap or Secret with the deleted one of the same base name. */
function renamesOf({ objects, deletions }: ManifestPlan): Map<ObjectPlan, ObjectPlan> {
  const isGenerated = ({ ref, id }: ObjectPlan): boolean =>
    /^(ConfigMap|Secret)$/.test(ref.kind) && HASH_SUFFIX.test(id);
  const deleted = new Map(deletions.filter(isGenerated).map((object) => [object.id.replace(HASH_SUFFIX, ''), object]));
  const partners = new Map<ObjectPlan, ObjectPlan>();
  for (const created of objects.filter((object) => object.action === 'create' && isGenerated(object))) {
    const old = deleted.get(created.id.replace(HASH_SUFFIX, ''));
    if (old && !partners.has(old)) partners.set(created, old).set(old, created);
  }
  return partners;
}

function deletionNotes(object: ObjectPlan, plan: ManifestPlan): Note[] {
  const message = describeLaterDeletions(deletionCausesOf(object, plan));
  return message ? [info('lifecycle', message)] : [];
}

function deletionsOf(plan: ManifestPlan): ManifestDocument['deletions'] {
  const deletions = [...plan.objects, ...plan.deletions]
    .map((object) => ({ ...object.ref, causes: deletionCausesOf(object, plan) }))
    .filter(({ causes }) => causes.length > 0);
  return deletions.length > 0 ? deletions : undefined;
}

/** What the plan says of objects that do not change. */
function notesOfUnchanged(objects: ObjectPlan[], plan: ManifestPlan): Note[] {
  const notes = objects.flatMap((object) =>
    [...object.notes, ...deletionNotes(object, plan)].map((note) => ({
      ...note,
      message: `${describeRef(object.ref)}: ${note.message}`,
    })),
  );
  const [approximate, ...more] = notes.filter(({ topic }) => topic === 'approximate');
  const count = more.length > 0 ? ` The same goes for ${more.length} more objects that look unchanged.` : '';
  return [
    ...notes.filter(({ topic }) => topic !== 'approximate'),
    ...(approximate ? [{ ...approximate, message: approximate.message + count }] : []),
  ];
}

function chartOf({ content, history }: Intent): ManifestDocument['chart'] {
  const [name, version] = ['name', 'version'].map((field) => stringAt(content.chart?.metadata, field));
  const previousVersion = stringAt(history.previous?.chart?.metadata, 'version');
  return name && version ? { name, version, previousVersion } : undefined;
}

function originsOf({ content: { origin }, history }: Intent): Pick<ManifestDocument, 'origin' | 'previousOrigin'> {
  const previous = history.previous?.origin;
  return { origin, previousOrigin: origin && previous !== origin ? previous : undefined };
}

function summaryOf(manifests: ManifestDocument[]): Summary {
  const summary: Summary = { create: 0, update: 0, recreate: 0, delete: 0, unchanged: 0 };
  for (const { changes, unchanged } of manifests) {
    summary.unchanged += unchanged;
    for (const { action } of changes) summary[action]++;
  }
  return summary;
}

export function describePlan(
  { target, store, host }: Pick<DesiredContext, 'target' | 'store' | 'host'>,
  plans: ManifestPlan[],
  graph: OperationGraph,
  notes: Note[],
): DescribedPlan {
  const { redactor } = host;
  const explanations = new Map<string, () => string>();
  // Before any diff registers a live secret, so that fingerprints do not depend on what else changes.
  const facts = new Map<ObjectPlan, string[]>();
  for (const { objects, deletions, intent } of plans) {
    for (const object of [...objects, ...deletions]) {
      const fingerprints = publicFacts(object, intent, redactor).map((fact) => {
        const fingerprint = factFingerprint(target.id, object.reviewId ?? object.id, fact);
        explanations.set(fingerprint, () => describeFact(fact));
        return fingerprint;
      });
      facts.set(object, [...new Set(fingerprints)]);
    }
  }
  const factsOf = (objects: ObjectPlan[]): string[] => objects.flatMap((object) => facts.get(object) ?? []);
  const shown = new Set<ObjectId>();

  const describeManifest = (plan: ManifestPlan): ManifestDocument => {
    const { intent, status, deployType, objects, deletions, held } = plan;
    const partners = renamesOf(plan);
    const changes = changesOf(plan)
      .filter(({ id }) => !shown.has(id))
      .map((object): ChangeDocument => {
        const { ref, action, destructive, passive } = object;
        const partner = partners.get(object);
        const rename =
          partner && (action === 'create' ? { renamedFrom: partner.ref.name } : { renamedTo: partner.ref.name });
        const view = viewOfChange(object, intent, redactor, { predecessor: action === 'create' ? partner : undefined });
        const routine =
          passive && object.notes.length === 0 ? [info('lifecycle', 'Runs with each deploy of its manifest.')] : [];
        const own = factsOf([object]);
        shown.add(object.id);
        return {
          action,
          ...ref,
          ...view,
          ...rename,
          destructive,
          notes: [...object.notes, ...routine, ...deletionNotes(object, plan)],
          facts: own,
          fingerprint: setFingerprint(target.id, own),
        };
      });
    const unchanged = objects.filter((object) => !isChange(object));
    return {
      name: intent.manifest.name,
      type: intent.manifest.type,
      status,
      deployType,
      ...originsOf(intent),
      chart: chartOf(intent),
      changes,
      deletions: deletionsOf(plan),
      unchanged: unchanged.length,
      held,
      ...(hasUpgradeNews(plan) && { upgradeNews: true }),
      notes: [...plan.notes, ...notesOfUnchanged(unchanged, plan)],
      fingerprint: setFingerprint(target.id, factsOf([...objects, ...deletions])),
    };
  };

  const manifests = plans.map(describeManifest);
  const commitsIn = (byManifest: Record<string, string> = {}): string[] =>
    [...new Set(plans.flatMap(({ intent }) => byManifest[intent.manifest.name] ?? []))].sort();
  const retries = plans.some(({ status, intent }) => status === 'deploy' && lastRunIsUnfinished(intent.history));
  const document: PlanDocument = {
    formatVersion: DOCUMENT_FORMAT,
    kind: 'plan',
    target,
    digest: planDigest(target.id, [...facts.values()].flat()),
    hasChanges: retries || manifests.some(({ changes }) => changes.length > 0),
    summary: summaryOf(manifests),
    deployedCommits: commitsIn(store.project.deployedCommits),
    unfinishedCommits: commitsIn(store.project.unfinishedCommits),
    manifests,
    notes,
    order: outlineOf(graph),
  };
  return { document, explain: (fingerprint) => explanations.get(fingerprint)?.() };
}
