// The order of a helmfile's releases.
import { groupBy } from '../../base/group-by.ts';
import type { ManifestPlan } from '../plan.ts';
import { commandsOf, type ReleasePlan } from '../release-plan.ts';
import type { Operation, OperationGraph } from './operation-graph.ts';

interface ReleaseSpan {
  release: ReleasePlan;
  first: Operation;
  last: Operation;
}

/** Adds a release's objects after an operation, and returns the last operation that it added. */
type AddObjects = (release: ReleasePlan, after: Operation) => Operation;

function addRelease(
  manifest: ManifestPlan,
  release: ReleasePlan,
  start: Operation,
  graph: OperationGraph,
  addObjects: AddObjects,
): ReleaseSpan {
  if (release.status === 'unchanged') {
    const first = graph.milestone(`release ${release.key}`, manifest, [start]);
    return { release, first, last: addObjects(release, first) };
  }
  const commands = commandsOf({ ...manifest, releases: [release] });
  const addCommands = (event: string, after: Operation): Operation =>
    commands
      .filter(({ hook }) => hook.event === event)
      .reduce((earlier, command) => graph.add({ type: 'command', ...command }, manifest, [earlier]), after);
  const first = graph.add({ type: 'begin-release', release }, manifest, [start]);
  const synced = addCommands('postsync', addObjects(release, addCommands('presync', first)));
  return { release, first, last: graph.add({ type: 'commit-release', release }, manifest, [synced]) };
}

/** Releases that have a hook of the same name take turns, or one would delete the other's while it runs. */
function orderSharedHooks(
  manifest: ManifestPlan,
  spans: ReadonlyMap<string | undefined, ReleaseSpan>,
  graph: OperationGraph,
): void {
  const shared = manifest.objects.filter(({ sharesName }) => sharesName);
  for (const group of groupBy(shared, ({ id }) => id).values()) {
    const sharing = [...new Set(group.flatMap(({ release }) => spans.get(release) ?? []))];
    for (const [index, { first }] of sharing.entries())
      graph.orderWherePossible(
        sharing.slice(0, index).map(({ last }) => last),
        first,
      );
  }
}

/** A release deploys after those that it needs, and is uninstalled before them. Returns each one's last operation. */
export function orderReleases(
  manifest: ManifestPlan,
  releases: ReleasePlan[],
  start: Operation,
  graph: OperationGraph,
  addObjects: AddObjects,
): Operation[] {
  const spans = new Map(
    releases.map((release) => [
      release.key,
      graph.inRelease(release, () => addRelease(manifest, release, start, graph, addObjects)),
    ]),
  );
  for (const span of spans.values()) {
    // helmfile refuses a cycle. One can still come from a file that is nested twice, or from different revisions.
    const needed = span.release.needs.flatMap((key) => spans.get(key) ?? []);
    if (span.release.status !== 'removed')
      graph.orderWherePossible(
        needed.map(({ last }) => last),
        span.first,
      );
    else for (const { first } of needed) graph.orderWherePossible([span.last], first);
  }
  orderSharedHooks(manifest, spans, graph);
  return [...spans.values()].map(({ last }) => last);
}
