// Updates an object by writing it whole, where an apply alone cannot reach what the source asks for.

import { enumerate } from '../../base/enumerate.ts';
import { jsonEqual } from '../../base/json.ts';
import { info, warning } from '../../contract/notes.ts';
import { type FieldPath, formatPath, valueAt } from '../../objects/field-path.ts';
import { appliedFields, holdsPath, managersOf, unionOf } from '../../objects/managed-fields.ts';
import { type KubeObject, withoutServerFields } from '../../objects/object.ts';
import { managedFieldsAtCurrentVersion, predecessorsOf } from '../../objects/ownership.ts';
import { type Fact, rejectionOf, type Write } from '../change.ts';
import type { ManifestContext } from '../manifest-context.ts';
import { findBlockingFields } from './blocking-fields.ts';
import { type ComparedUpdate, type ProposedUpdate, planUpdate } from './compare-with-server.ts';
import { dryRunWrite } from './dry-run.ts';
import { removedButPresent } from './ignored-changes.ts';
import { fieldsDropped } from './live-edits.ts';
import { type Leftover, mergeLocally, type Ownership } from './local-merge.ts';

interface Attempt {
  proposal: ProposedUpdate;
  context: ManifestContext;
  manager: string;
  /** Whether `managedFields` has entries at API versions that the server cannot use. */
  hasStaleEntries: boolean;
  /** The result of a plain apply, if it passed. Its `managedFields` may show list keys that the live ones lack. */
  applied?: KubeObject;
}

/** How an apply fails when the object does not fit the API version of an entry of `managedFields`. */
const CONVERSION_FAILURE = /failed to (?:prune fields|convert|add back)/;

function ownershipOf(live: KubeObject, { proposal, manager, applied }: Attempt): Ownership {
  const predecessors = proposal.takeover ? predecessorsOf(live, manager) : { names: [], fields: {} };
  const givingUp = [manager, ...predecessors.names];
  const entries = managersOf(live);
  const others = entries.filter((entry) => entry.subresource || !givingUp.includes(entry.manager));
  return {
    all: unionOf([...entries, ...(applied ? managersOf(applied) : [])].map(({ fields }) => fields)),
    ours: unionOf([appliedFields(live, manager), predecessors.fields]),
    theirs: unionOf(others.map(({ fields }) => fields)),
    previous: proposal.previous,
  };
}

function leftoversOf(attempt: Attempt): Leftover[] {
  const { live, write } = attempt.proposal;
  return mergeLocally(live, write.body, ownershipOf(live, attempt)).stale;
}

function replacementOf(live: KubeObject, attempt: Attempt, removed: Leftover[]): Write {
  const { proposal, hasStaleEntries } = attempt;
  const { body } = proposal.rewrite?.(live) ?? proposal.write;
  const { merged } = mergeLocally(live, body, ownershipOf(live, attempt), removed);
  if (hasStaleEntries) merged.metadata.managedFields = managedFieldsAtCurrentVersion(live);
  return { body, replacement: merged, consolidates: true };
}

function planReplacement(attempt: Attempt, removed: Leftover[]): Promise<ComparedUpdate> {
  const { proposal, context } = attempt;
  const rewrite = (live: KubeObject): Write => replacementOf(live, attempt, removed);
  const facts = [...proposal.facts, ...removed.map(({ path }): Fact => ({ kind: 'removes', path }))];
  return planUpdate({ ...proposal, facts, write: rewrite(proposal.live), rewrite }, context);
}

function withRemovalNote(
  plan: ComparedUpdate,
  { proposal, manager: us }: Attempt,
  removed: Leftover[],
): ComparedUpdate {
  if (removed.length === 0 || rejectionOf(plan)) return plan;
  const { live } = proposal;
  const others = managersOf(live).filter(({ manager }) => manager !== us);
  const holdersOf = (path: FieldPath): string[] => [
    ...new Set(others.flatMap(({ manager, fields }) => (holdsPath(fields, live, path) ? [manager] : []))),
  ];
  const found = removed.map(({ path }) => ({ name: formatPath(path), holders: holdersOf(path).join(', ') }));
  const names = found.map(({ name, holders }) => (holders ? `${name} (set by ${holders})` : name));
  const note = found.some(({ holders }) => holders) ? warning : info;
  const message = `Removes ${enumerate(names)}, which the server does not accept together with the source.`;
  return { ...plan, notes: [...plan.notes, note('field-owner', message)] };
}

async function pastRefusal(attempt: Attempt): Promise<ComparedUpdate | undefined> {
  const { proposal, context } = attempt;
  const { live } = proposal;
  const removed = await findBlockingFields(leftoversOf(attempt), async (stale) => {
    const write = replacementOf(live, attempt, stale);
    return (await dryRunWrite({ write, live }, context)).rejection;
  });
  return removed && withRemovalNote(await planReplacement(attempt, removed), attempt, removed);
}

/** The server fills `serviceAccountName` from its alias `serviceAccount`, so one goes only with the other. */
function aliasesOf(paths: FieldPath[], attempt: Attempt): Leftover[] {
  const parentOf = (path: FieldPath): string => formatPath(path.slice(0, -1));
  const names = paths.filter((path) => /^serviceAccount(Name)?$/.test(String(path.at(-1))));
  if (names.length === 0) return [];
  return leftoversOf(attempt).filter(({ path, value }) =>
    names.some((name) => parentOf(name) === parentOf(path) && value === valueAt(attempt.proposal.live, name)),
  );
}

/** Removes fields that left the source and that a plain apply would leave in place. */
async function withAllRemovals(attempt: Attempt, applied: KubeObject): Promise<ComparedUpdate | undefined> {
  const { proposal, manager, hasStaleEntries } = attempt;
  const { previous, write, live, takeover } = proposal;
  const staying = removedButPresent(previous, write.body, applied);
  const aliases = aliasesOf([...staying, ...(takeover ? fieldsDropped(live, write.body, manager) : [])], attempt);
  // Any write discards the entries of a removed API version, and then nobody holds our fields.
  const hasLostEntry = hasStaleEntries || jsonEqual(appliedFields(live, manager), {});
  const mayMissRemovals = (hasLostEntry && staying.length > 0) || (hasStaleEntries && takeover);
  if (!mayMissRemovals && aliases.length === 0) return undefined;
  const plan = await planReplacement(attempt, aliases);
  const helps = !jsonEqual(withoutServerFields(plan.preview), withoutServerFields(applied));
  return helps && !rejectionOf(plan) ? plan : undefined;
}

/** Like `planUpdate`, but also removes what would block the change or outlive it. */
export async function planCompleteUpdate(proposal: ProposedUpdate, context: ManifestContext): Promise<ComparedUpdate> {
  const plain = await planUpdate(proposal, context);
  const { live, preview: applied, dryRun } = plain;
  const { manager } = context;
  const rejection = rejectionOf(plain);
  if (dryRun === 'approximate' || dryRun === 'unchecked') return plain;
  const versions = managersOf(live).flatMap(({ apiVersion }) => (apiVersion === live.apiVersion ? [] : [apiVersion]));
  const hasStaleEntries =
    versions.some((apiVersion) => !context.discovery.find({ apiVersion, kind: live.kind })) ||
    (versions.length > 0 && CONVERSION_FAILURE.test(rejection?.message ?? ''));
  const attempt = { proposal: { ...proposal, live, write: plain.write }, context, manager, hasStaleEntries };
  if (!rejection) {
    return (await withAllRemovals({ ...attempt, applied }, applied)) ?? plain;
  }
  const isInvalid = rejection.failure === 'rejected' && rejection.fields.length > 0;
  const isUnconvertible = hasStaleEntries && CONVERSION_FAILURE.test(rejection.message);
  return (isInvalid || isUnconvertible ? await pastRefusal(attempt) : undefined) ?? plain;
}
