// Updates an object by writing it whole, where an apply alone cannot reach what the source asks for.

import { enumerate } from '../../../base/enumerate.ts';
import { jsonEqual } from '../../../base/json.ts';
import { info, warning } from '../../../contract/notes.ts';
import { type FieldPath, formatPath, valueAt } from '../../../objects/field-path.ts';
import { appliedFields, managersOf, unionOf } from '../../../objects/managed-fields.ts';
import type { KubeObject } from '../../../objects/object.ts';
import { managedFieldsAtCurrentVersion, predecessorsOf } from '../../../objects/ownership.ts';
import { type Fact, rejectionOf, type Write } from '../../change.ts';
import type { ManifestContext } from '../../manifest-context.ts';
import { managersAt } from '../fields/comparison.ts';
import { fieldsDropped } from '../fields/live-edits.ts';
import { type ExtraField, mergeLocally, type Ownership } from '../merge/local-merge.ts';
import { findBlockingFields } from './blocking-fields.ts';
import { type ComparedUpdate, differs, type ProposedUpdate, planUpdate } from './compare-with-server.ts';
import { removedButPresent } from './ignored-changes.ts';
import { dryRunWrite } from './requests.ts';

interface Attempt {
  proposal: ProposedUpdate;
  context: ManifestContext;
  /** Whether `managedFields` has entries at API versions that the server cannot use. */
  hasStaleEntries: boolean;
  /** The result of a plain apply, if it passed. Its `managedFields` may show list keys that the live ones lack. */
  applied?: KubeObject;
}

/** How an apply fails when the object does not fit the API version of an entry of `managedFields`. */
const CONVERSION_FAILURE = /failed to (?:prune fields|convert|add back)/;

function ownershipOf(live: KubeObject, { proposal, context: { manager }, applied }: Attempt): Ownership {
  const predecessors = proposal.takeover ? predecessorsOf(live, manager) : { names: [], fields: {} };
  const ourNames = [manager, ...predecessors.names];
  const entries = managersOf(live);
  const others = entries.filter((entry) => entry.subresource || !ourNames.includes(entry.manager));
  return {
    all: unionOf([...entries, ...(applied ? managersOf(applied) : [])].map(({ fields }) => fields)),
    ours: unionOf([appliedFields(live, manager), predecessors.fields]),
    theirs: unionOf(others.map(({ fields }) => fields)),
    previous: proposal.previous,
  };
}

function extraFieldsOf(attempt: Attempt): ExtraField[] {
  const { live, write } = attempt.proposal;
  return mergeLocally(live, write.body, ownershipOf(live, attempt)).extras;
}

function replacementOf(live: KubeObject, attempt: Attempt, removed: ExtraField[]): Write {
  const { proposal, hasStaleEntries } = attempt;
  const { body } = proposal.rewrite?.(live) ?? proposal.write;
  const { merged } = mergeLocally(live, body, ownershipOf(live, attempt), removed);
  if (hasStaleEntries) merged.metadata.managedFields = managedFieldsAtCurrentVersion(live);
  return { body, replacement: merged, consolidates: true };
}

function planReplacement(attempt: Attempt, removed: ExtraField[]): Promise<ComparedUpdate> {
  const { proposal, context } = attempt;
  const rewrite = (live: KubeObject): Write => replacementOf(live, attempt, removed);
  const facts = [...proposal.facts, ...removed.map(({ path }): Fact => ({ kind: 'removes', path }))];
  return planUpdate({ ...proposal, facts, write: rewrite(proposal.live), rewrite }, context);
}

function withRemovalNote(plan: ComparedUpdate, { proposal, context }: Attempt, removed: ExtraField[]): ComparedUpdate {
  if (removed.length === 0 || rejectionOf(plan)) return plan;
  const othersAt = (path: FieldPath): string[] =>
    [...new Set(managersAt(proposal.live, path))].filter((name) => name !== context.manager);
  const found = removed.map(({ path }) => ({ name: formatPath(path), others: othersAt(path).join(', ') }));
  const names = found.map(({ name, others }) => (others ? `${name} (set by ${others})` : name));
  const note = found.some(({ others }) => others) ? warning : info;
  const message = `Removes ${enumerate(names)}, which the server does not accept together with the source.`;
  return { ...plan, notes: [...plan.notes, note('field-owner', message)] };
}

async function withoutBlockingFields(attempt: Attempt): Promise<ComparedUpdate | undefined> {
  const { proposal, context } = attempt;
  const { live } = proposal;
  const removed = await findBlockingFields(extraFieldsOf(attempt), async (extras) => {
    const write = replacementOf(live, attempt, extras);
    return (await dryRunWrite({ write, live }, context)).rejection;
  });
  return removed && withRemovalNote(await planReplacement(attempt, removed), attempt, removed);
}

/** The server fills `serviceAccountName` from its alias `serviceAccount`, so both must be removed together. */
function aliasesOf(paths: FieldPath[], attempt: Attempt): ExtraField[] {
  const parentOf = (path: FieldPath): string => formatPath(path.slice(0, -1));
  const names = paths.filter((path) => /^serviceAccount(Name)?$/.test(String(path.at(-1))));
  if (names.length === 0) return [];
  return extraFieldsOf(attempt).filter(({ path, value }) =>
    names.some((name) => parentOf(name) === parentOf(path) && value === valueAt(attempt.proposal.live, name)),
  );
}

/** Removes fields that left the source and that a plain apply would leave in place. */
async function withAllRemovals(attempt: Attempt, applied: KubeObject): Promise<ComparedUpdate | undefined> {
  const { proposal, hasStaleEntries } = attempt;
  const { manager } = attempt.context;
  const { previous, write, live, takeover } = proposal;
  const staying = removedButPresent(previous, write.body, applied);
  const aliases = aliasesOf([...staying, ...(takeover ? fieldsDropped(live, write.body, manager) : [])], attempt);
  // Any write discards the entries of a removed API version, and then nobody owns our fields.
  const hasLostEntry = hasStaleEntries || jsonEqual(appliedFields(live, manager), {});
  const mayMissRemovals = (hasLostEntry && staying.length > 0) || (hasStaleEntries && takeover);
  if (!mayMissRemovals && aliases.length === 0) return undefined;
  const plan = await planReplacement(attempt, aliases);
  const helps = differs(plan.preview, applied);
  return helps && !rejectionOf(plan) ? plan : undefined;
}

/** Like `planUpdate`, but also removes fields that block the change, or that a plain apply would wrongly leave in place. */
export async function planCompleteUpdate(proposal: ProposedUpdate, context: ManifestContext): Promise<ComparedUpdate> {
  const plain = await planUpdate(proposal, context);
  const { live, preview: applied, dryRun } = plain;
  const rejection = rejectionOf(plain);
  if (dryRun === 'approximate' || dryRun === 'unchecked') return plain;
  const versions = managersOf(live).flatMap(({ apiVersion }) => (apiVersion === live.apiVersion ? [] : [apiVersion]));
  const hasStaleEntries =
    versions.some((apiVersion) => !context.discovery.find({ apiVersion, kind: live.kind })) ||
    (versions.length > 0 && CONVERSION_FAILURE.test(rejection?.message ?? ''));
  const attempt = { proposal: { ...proposal, live, write: plain.write }, context, hasStaleEntries };
  if (!rejection) {
    return (await withAllRemovals({ ...attempt, applied }, applied)) ?? plain;
  }
  const isInvalid = rejection.failure === 'rejected' && rejection.fields.length > 0;
  const isUnconvertible = hasStaleEntries && CONVERSION_FAILURE.test(rejection.message);
  return (isInvalid || isUnconvertible ? await withoutBlockingFields(attempt) : undefined) ?? plain;
}
