// Plans an object that is in the cluster, and that no lifecycle rule or upgrade policy decides on.

import { enumerate } from '../../base/enumerate.ts';
import { jsonEqual } from '../../base/json.ts';
import { info } from '../../contract/notes.ts';
import type { DesiredObject } from '../../desired/object.ts';
import { type FieldPath, formatPath, isWithin, parsePath } from '../../objects/field-path.ts';
import { managersOf } from '../../objects/managed-fields.ts';
import type { KubeObject } from '../../objects/object.ts';
import { gitOpsToolBlocksRemoval, hasChangedManager, ownerOf, predecessorsOf } from '../../objects/ownership.ts';
import type { Fact, Unchanged, Write, WriteChange } from '../change.ts';
import type { ManifestContext } from '../manifest-context.ts';
import { liveHashOf } from './comparison.ts';
import { recreateIfImmutable } from './creation.ts';
import { noteIgnoredChanges } from './ignored-changes.ts';
import { ignoredPaths, keptFields, withLiveValues } from './kept-fields.ts';
import { editFacts, editNotes, fieldsDropped, findLiveEdits } from './live-edits.ts';
import { planCompleteUpdate } from './replacement.ts';
import { isSameSource, unboundPaths } from './source-change.ts';
import { sourceFacts } from './source-facts.ts';

const WHOLE_OBJECT: FieldPath = [];

export async function planExisting(
  start: Unchanged,
  desiredObject: DesiredObject,
  live: KubeObject,
  context: ManifestContext,
): Promise<Unchanged | WriteChange> {
  const { desired } = context;
  const { source, body, directives } = desiredObject;
  const manager = context.manager;
  const recorded = context.recorded.get(start.id);
  const isNew = directives.ownership === 'release' && ownerOf(live) !== context.owner;
  const predecessors = predecessorsOf(live, manager).names;
  const wasOurManager = predecessors.includes(manager) || hasChangedManager(live, manager);
  const earlier = [start.previous, ...context.attempts.map((attempt) => attempt.get(start.id))];
  const needsTakeover = wasOurManager || gitOpsToolBlocksRemoval(live, earlier, body);
  const takeover = predecessors.length > 0 && (isNew || (directives.ownership === 'release' && needsTakeover));
  // What an upgrade policy left in our fields is no image of the source.
  const leavesPolicy = desired.history.record?.upgradeBaseline !== undefined;
  const mayTrustRecord = context.sync && !takeover && !leavesPolicy && !recorded?.ignoredPaths;
  const hasLiveHash = recorded?.liveHash !== undefined;
  const wasImpersonated = hasLiveHash && recorded.liveHash !== liveHashOf(live, manager);
  // Under `--sync`, it needs no dry run if source and live fields are both what the last apply left.
  const untouched =
    mayTrustRecord && hasLiveHash && !wasImpersonated && recorded.sentHash === desiredObject.entry.sentHash;
  const asRecorded = start.entry && { ...start.entry, liveHash: recorded?.liveHash };
  if (untouched && jsonEqual(start.previous, source)) return { ...start, entry: asRecorded };

  const { kept, unreviewed, filled, notes: keptNotes } = await keptFields(desiredObject, live, context);
  const rewrite = (current: KubeObject): Write => ({ body: withLiveValues(body, current, kept) });
  const wasKept = (recorded?.keptPaths ?? []).map(parsePath).filter((path) => path !== undefined);
  const distrusted = leavesPolicy || wasImpersonated ? [WHOLE_OBJECT] : wasKept;
  const edits = findLiveEdits({ live, source, earlier, manager, distrusted }).filter(
    ({ path }) => !isWithin(path, kept),
  );
  const notFromSource = isNew || takeover || leavesPolicy ? [WHOLE_OBJECT] : wasKept;
  const dropped =
    notFromSource.length > 0 ? fieldsDropped(live, body, manager).filter((path) => isWithin(path, notFromSource)) : [];
  const overwrites = [...editFacts(edits), ...dropped.map((path): Fact => ({ kind: 'removes', path }))];
  const facts = [
    ...sourceFacts(start.previous, source, { kept, unbound: unboundPaths(desiredObject, context) }),
    ...overwrites.filter(({ path }) => !isWithin(path, unreviewed)),
  ];
  if (untouched) return { ...start, facts, entry: asRecorded };

  const proposal = {
    ...start,
    live,
    facts,
    takeover,
    notes: keptNotes,
    entry: start.entry && { ...start.entry, keptPaths: kept.length > 0 ? kept.map(formatPath) : undefined },
    write: rewrite(live),
    rewrite: kept.length > 0 ? rewrite : undefined,
  };
  const compared = await noteIgnoredChanges(await planCompleteUpdate(proposal, context), context, {
    recorded,
    pinned: ignoredPaths(source, desired.manifest.ignoreFields),
  });
  if (compared.action === 'unchanged') return compared;
  const notes = [...compared.notes, ...editNotes(edits, compared.live, compared.preview)];
  if (isNew || takeover) {
    // Helm 4 and Go Tazuna apply under the same manager as we do.
    const isNamesake = !ownerOf(live) && managersOf(live).some((entry) => entry.manager === manager);
    const tools = predecessors.length === 0 && isNamesake ? [manager] : predecessors;
    const from = tools.length > 0 ? ` from ${enumerate(tools)}` : '';
    notes.unshift(info('takeover', `Takes over the existing object${from}.`));
  }
  const onlyUnstable = !jsonEqual(start.previous, source) && isSameSource(desiredObject, start.previous, context);
  const passive = onlyUnstable && edits.length === 0 && !isNew && !takeover;
  const editors = edits.flatMap(({ managers }) => managers);
  const recreation = withLiveValues(
    body,
    compared.live,
    kept.filter((path) => !filled.includes(path)),
  );
  return recreateIfImmutable({ ...compared, notes, passive, editors }, desiredObject, context, recreation);
}
