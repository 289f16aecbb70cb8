// Plants faults in a fleet's correct history, to show that each invariant can fail.
import { expect, it } from 'vitest';
import type { Loose } from '../../support/api.ts';
import type { Cluster, Revision } from './cluster.ts';
import { partFor, rolloutReportIn } from './comments.ts';
import { SOAK_MS } from './fleet.ts';
import { FLEET_INVARIANTS, FleetMemory, fleetViolationsOf } from './fleet-invariants.ts';
import { violationsOf } from './invariants.ts';
import { Memory } from './memory.ts';
import { type FleetRun, type Observation, type Request, tookPart } from './observation.ts';
import { type PreviewRun, previewViolationsOf } from './previews.ts';
import type { Project } from './project.ts';

const NAMES = ['staging', 'europe'];

const projectWith = (value: string): Project => ({
  environments: [
    { name: 'staging', after: [], soaks: true },
    { name: 'europe', after: ['staging'], soaks: false },
  ],
  manifests: [{ name: 'shop', type: 'yaml', release: 'shop' }],
  items: [{ name: 'map-a', manifest: 'shop', values: { ALPHA: value } }],
});

const REVISIONS: Revision[] = [
  { number: 1, type: 'install', status: 'succeeded', content: 'a', commit: 'commit0' },
  { number: 2, type: 'upgrade', status: 'succeeded', content: 'b', commit: 'commit1' },
  { number: 3, type: 'rollback', status: 'succeeded', content: 'a', description: 'rollback to 1' },
];

function clusterWith(value: string, count: number, commit: string): Cluster {
  const revisions = REVISIONS.slice(0, count);
  return {
    objects: [{ name: 'map-a', item: 'map-a', uid: 'map-a', version: value, values: { ALPHA: value } }],
    manifests: [{ name: 'shop', revisions, inventory: ['map-a'] }],
    ...{ chunks: revisions.map(({ content }) => content), releases: [], commits: { shop: commit } },
  };
}

const EMPTY = { objects: [], manifests: [], chunks: [], releases: [] };
const INSTALLED = clusterWith('good', 1, 'commit0');
const UPGRADED = clusterWith('bad', 2, 'commit1');
const RESTORED = clusterWith('good', 3, 'commit1');

const planOf = (action: string, value: string) => ({
  digest: value,
  manifests: [{ changes: [{ action, name: 'map-a', diff: `+  ALPHA: ${value}` }] }],
});

const commentOf = (targets: string) =>
  `<details><summary>shop: ConfigMap map-a (update; ${targets})</summary>\n+  ALPHA: bad\n</details>`;

/** Both targets go from `before` to `after`, one after the other. `changes` has what is different in each. */
function runOf(given: Partial<Request>, before: Cluster, after: Cluster, plan: Loose, changes: object[] = []) {
  const { command = 'apply', position = 1 } = given;
  const request = { command, position, commit: `commit${position}`, project: projectWith('bad'), ...given };
  const observations = NAMES.map((target, index): Observation => {
    const start = command === 'rollback' ? 10 - 10 * index : 10 * index;
    const observation = {
      ...{ request: { ...request, target, inFleet: true }, before, after, plan, green: true, held: [] },
      ...{ errors: '', warnings: '', published: '', comment: partFor(commentOf('both targets'), target) },
      traffic: command === 'plan' ? { watchedMs: 0 } : { firstWrite: start, lastWrite: start + 5, watchedMs: SOAK_MS },
      entry: { outcome: command === 'plan' ? 'planned' : 'succeeded', hasChanges: true, digest: plan.digest },
    };
    return structuredClone({ ...observation, ...changes[index] });
  });
  const isWell = observations.every(({ entry }) => entry.outcome !== 'failed');
  const rows = observations.map(({ entry }, index) => `| ${NAMES[index]} | **${entry.outcome}** | |`);
  const report = () => rolloutReportIn([`### Tazuna rollout ${isWell ? 'succeeded' : 'stopped'}`, ...rows].join('\n'));
  return {
    ...{ request, observations, exitCode: isWell ? 0 : 1, errors: '', applied: String(isWell), listed: NAMES },
    ...{ summary: report(), written: [], onOwnPull: report() },
  } as FleetRun;
}

/** A change reaches both targets, and the fleet is rolled back. The next merge stops at staging, which is held. */
function correctHistory() {
  const first = { project: projectWith('good'), position: 0, byHand: 'override' } as const;
  return {
    install: runOf(first, EMPTY, INSTALLED, planOf('create', 'good')),
    review: runOf({ command: 'plan', pull: 1 }, INSTALLED, INSTALLED, planOf('update', 'bad')),
    merge: runOf({ pull: 1 }, INSTALLED, UPGRADED, planOf('update', 'bad')),
    rollback: runOf({ command: 'rollback', only: 'shop' }, UPGRADED, RESTORED, planOf('update', 'good')),
    held: runOf({ pull: 2, position: 2 }, RESTORED, RESTORED, { digest: 'none', manifests: [] }, [
      { held: ['shop'], warnings: 'shop is held', entry: { outcome: 'failed', digest: 'none' } },
      { green: false, traffic: { watchedMs: 0 }, entry: { outcome: 'skipped', digest: 'none' } },
    ]),
  };
}

type History = ReturnType<typeof correctHistory>;

function violationsIn(history: History): string[] {
  const memories = Object.fromEntries(NAMES.map((name) => [name, new Memory()]));
  const fleet = new FleetMemory(memories);
  return Object.values(history).flatMap((run) => {
    const { command, pull, position } = run.request;
    if (command === 'apply' && pull) for (const name of NAMES) memories[name].noteMerge(pull, position);
    const active = run.observations.filter(tookPart).map((each) => [each, memories[`${each.request.target}`]] as const);
    const violations = [...active.flatMap((part) => violationsOf(...part)), ...fleetViolationsOf(run, fleet)];
    fleet.learn(run);
    for (const [observation, memory] of active) memory.learn(observation);
    return violations;
  });
}

const inStaging = ({ observations }: FleetRun, change: Partial<Observation>) => Object.assign(observations[0], change);
const inEurope = ({ observations }: FleetRun, change: Partial<Observation>) => Object.assign(observations[1], change);
const writtenAt = (firstWrite: number, watchedMs = 0) => ({ firstWrite, lastWrite: firstWrite + 5, watchedMs });
const SKIPPED = { traffic: { watchedMs: 0 }, entry: { outcome: 'skipped' } };
const AFTER_STAGING = 'europe was written after staging, but';

const FAULTS: Record<string, Record<string, (history: History) => unknown>> = {
  'a target waits for green': {
    [`${AFTER_STAGING} it has not had its turn`]: ({ merge }) => inStaging(merge, SKIPPED),
    [`${AFTER_STAGING} it had not finished`]: ({ merge }) => inEurope(merge, { traffic: writtenAt(3) }),
    [`${AFTER_STAGING} no live map-a has`]: ({ merge }) => inStaging(merge, { after: INSTALLED }),
    [`${AFTER_STAGING} shop is at another commit`]: ({ merge }) =>
      inStaging(merge, { after: { ...UPGRADED, commits: INSTALLED.commits } }),
    [`${AFTER_STAGING} map-a is not healthy`]: ({ merge }) =>
      Object.assign(merge.observations[0].after.objects[0], { unhealthy: true }),
    [`${AFTER_STAGING} shop is held`]: ({ held }) => inEurope(held, { traffic: writtenAt(10) }),
    [`${AFTER_STAGING} it crashed`]: ({ merge }) => inStaging(merge, { fault: 'crash' }),
    [`${AFTER_STAGING} it has not soaked in full`]: ({ merge }) =>
      inStaging(merge, { traffic: writtenAt(0, SOAK_MS - 1) }),
  },
  'a rollback protects the followers': {
    'map-a ALPHA=bad reached europe': ({ held }) => inEurope(held, { traffic: writtenAt(10), after: UPGRADED }),
  },
  'a failure stops its followers and no others': {
    'europe went on, though staging stopped': ({ merge }) => inStaging(merge, { entry: { outcome: 'failed' } }),
    'europe was skipped, and follows none that stopped': ({ merge }) => inEurope(merge, SKIPPED),
  },
  'a newer commit stays': {
    'staging was taken back to an older commit': ({ held }) => {
      held.request.position = 0;
      inStaging(held, { after: UPGRADED });
    },
  },
  'a fleet rollback undoes one commit': {
    'staging was rolled back before europe': ({ rollback }) => inEurope(rollback, { traffic: writtenAt(20) }),
    'staging was not rolled back': ({ rollback }) => inStaging(rollback, { ...SKIPPED, after: UPGRADED }),
    "europe lost another commit's change": ({ rollback }) => inEurope(rollback, { before: INSTALLED }),
    'it was refused': ({ rollback }) => {
      rollback.exitCode = 1;
      for (const target of rollback.observations) Object.assign(target, SKIPPED);
    },
  },
  'the outputs are true': {
    'europe was changed, and its outcome is refused': ({ merge }) => inEurope(merge, { entry: { outcome: 'refused' } }),
    'europe was changed without hasChanges': ({ merge }) => inEurope(merge, { entry: { hasChanges: false } }),
    "europe has another plan's digest": ({ merge }) => inEurope(merge, { entry: { digest: 'other' } }),
    'staging has succeeded, although it is held': ({ held }) => inStaging(held, { entry: { outcome: 'succeeded' } }),
    'the targets are given as staging': ({ merge }) => Object.assign(merge, { listed: ['staging'] }),
    'the exit code is 0': ({ held }) => Object.assign(held, { exitCode: 0 }),
    'applied is true': ({ held }) => Object.assign(held, { applied: 'true' }),
  },
  'the outcome comment is true': {
    'the comment says that the rollout succeeded': ({ held, merge }) =>
      Object.assign(held, { onOwnPull: merge.onOwnPull }),
    'the summary gives europe as succeeded': ({ held, merge }) => Object.assign(held, { summary: merge.summary }),
    'the comment gives staging as unchanged': ({ merge }) => merge.written.push({ verdict: 'succeeded', rows: {} }),
    'the comment says that a killed rollout succeeded': ({ merge }) =>
      Object.assign(merge, { exitCode: null, written: [merge.summary] }),
    'the pull request was not told': ({ merge }) => Object.assign(merge, { onOwnPull: undefined }),
    'an earlier failure still stands': ({ held }) => Object.assign(held, { exitCode: 0 }),
  },
  'what changed was shown in a merged plan': {
    'map-a ALPHA=bad, which no merged plan showed': ({ review }) =>
      inEurope(review, { comment: partFor(commentOf('staging'), 'europe') }),
  },
};

it('accepts a correct history', () => {
  expect(violationsIn(correctHistory())).toEqual([]);
});

it.each([...new Set([...Object.keys(FLEET_INVARIANTS), ...Object.keys(FAULTS)])])(
  'reports the planted faults against "%s"',
  (invariant) => {
    for (const [problem, plant] of Object.entries(FAULTS[invariant])) {
      const history = correctHistory();
      plant(history);
      expect(violationsIn(history).join('\n')).toContain(`${invariant}: ${problem}`);
    }
  },
);

it("leaves other targets' lines out of a target's part of a plan comment", () => {
  const lines = ['# in staging:', 'own', '# in europe, america:', 'other', '# in each:', 'shared'];
  const comment = ['- Rolled back — `europe`', '| `europe` | 1 held |', '- Frozen — both targets', ...lines].join('\n');
  expect(partFor(comment, 'staging')).toBe('- Frozen — both targets\n# in staging:\nown\n# in each:\nshared');
});

it.each<[Partial<PreviewRun>, string[]]>([
  [{}, []],
  [{ writes: ['/api/v1/namespaces/shop-pr-12/secrets'] }, ['it wrote /api/v1/namespaces/shop-pr-12/secrets']],
  [{ changedTargets: ['staging'] }, ['it changed staging']],
  [{ green: false }, ['it failed for no cause']],
  [{ isClosed: true }, ['it is left after the close']],
  [{ exists: false }, ['it was not made']],
])('judges a preview with %j', (change, problems) => {
  const correct = { namespace: 'shop-pr-1', isClosed: false, isBroken: false, green: true, exists: true, log: '' };
  const run = { ...correct, writes: ['/api/v1/namespaces/shop-pr-1'], changedTargets: [], ...change };
  expect(previewViolationsOf(run)).toEqual(problems.map((each) => `a preview keeps to its namespace: ${each}`));
});
