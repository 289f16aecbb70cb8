// Holds all that a whole history prints and stores. A change that is not meant to alter behaviour leaves golden/ alone.
import { readFileSync } from 'node:fs';
import { expect, inject, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import type { Loose } from '../../support/api.ts';
import { pushArtifact, tgzOf } from '../../support/artifacts.ts';
import { writeFiles } from '../../support/github/runner.ts';
import { GitHub } from '../../support/github/server.ts';
import { configMap } from '../../support/objects.ts';
import { startRegistry } from '../../support/registry.ts';
import { outcomeOf, planComment, Scenario } from '../action/scenario.ts';
import { withPinnedCluster } from './pinned-cluster.ts';
import { artifactFiles, NAMESPACE, SECRET_KEY, sampleFiles } from './sample-project.ts';
import { storedState } from './stored-state.ts';

const ENCRYPTED = new URL('fixtures/1.0.0/secret-values.yaml', import.meta.url);

/** What differs from run to run: times, UIDs, ports, and the hashes that cover them. */
const VOLATILE: [RegExp, string][] = [
  [/\b(?!0{8})[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b/g, 'UID'],
  [/\d{4}-\d\d-\d\dT[\d:.]+(Z|\+00:00)/g, 'TIME'],
  [/127\.0\.0\.1:\d+/g, 'LOOPBACK'],
  [/\b(liveHash|durationMs|content): [\w.-]+/g, '$1: ANY'],
  [/"startedAt":\d+/g, '"startedAt":0'],
  [/\bin (\d+m)?\d+m?s\b/g, 'in SECONDS'],
];

function matches(file: string, value: unknown) {
  const text = typeof value === 'string' ? value : stringify(value, { sortMapEntries: true, lineWidth: 0 });
  const steady = VOLATILE.reduce((result, [pattern, mark]) => result.replace(pattern, mark), text);
  return expect.soft(steady).toMatchFileSnapshot(`golden/${file}`);
}

/** Steps are listed in the order in which they ended, which varies. */
function withSortedSteps({ steps, ...result }: Loose) {
  const lineOf = ({ manifest, action, object, outcome, incidental }: Loose) =>
    `${manifest} ${action} ${object.kind} ${object.name}: ${outcome}${incidental ? ', incidental' : ''}`;
  return { ...result, steps: steps.map(lineOf).sort() };
}

function withSortedLists(markdown: string): string {
  return markdown.replace(/(^- .*\n)+/gm, (list) => `${list.trimEnd().split('\n').sort().join('\n')}\n`);
}

test('install, upgrade, prune, drift, rollback and destroy give the recorded outputs', () =>
  withPinnedCluster(inject('testbed'), async (sandbox) => {
    const [registry, github] = await Promise.all([startRegistry(), GitHub.start()]);
    onTestFinished(async () => void (await Promise.all([registry.stop(), github.stop()])));
    for (const version of [1, 2] as const) {
      await pushArtifact(`${registry.host}/policies:${version}`, [tgzOf(artifactFiles(version))]);
    }
    const scenario = new Scenario(sandbox, github);
    const { repository } = scenario;
    scenario.inputs = { 'secret-key': SECRET_KEY };
    const env = { NELM_SECRET_KEY: SECRET_KEY, TAZUNA_DESTROY_EXECUTABLE: 'true' };
    const json = async (...args: string[]) => (await sandbox.tazuna([...args, '--output', 'json'], { env })).json;
    const result = async (...args: string[]) => withSortedSteps(await json(...args, '--actor', 'alice'));

    const install = repository.open({
      ...sampleFiles(1, registry.host),
      'secret-values.yaml': readFileSync(ENCRYPTED, 'utf8'),
    });
    const { outputs } = await scenario.plan(install);
    await matches('1-install-plan.yaml', JSON.parse(readFileSync(outputs['plan-file'], 'utf8')));
    await matches('1-install-comment.md', planComment(install).body);
    await scenario.passes(repository.merge(install));
    await matches('1-install-outcome.md', withSortedLists(outcomeOf(install)));
    await matches('1-install-state.yaml', await storedState(sandbox));

    await sandbox.kubectl(['-n', NAMESPACE, 'set', 'env', 'deployment/forum', 'THEME=custom']);
    const upgrade = await scenario.propose(sampleFiles(2, registry.host), { inputs: { images: 'app=app:built' } });
    await matches('2-upgrade-comment.md', planComment(upgrade).body);
    repository.merge(upgrade);
    writeFiles(sandbox.dir, repository.tip().files);
    const flags = ['--sync', '--prune', '--image', 'app=app:built', '--commit', repository.tip().sha];
    await matches('2-upgrade-result.yaml', await result('apply', ...flags));
    await matches('2-upgrade-state.yaml', await storedState(sandbox));

    await sandbox.api.patch(configMap('cache', {}, { namespace: NAMESPACE }), { data: { megabytes: '1' } });
    await sandbox.api.delete(configMap('added', {}, { namespace: NAMESPACE }));
    await matches('3-drift.yaml', await json('state', 'drift'));
    await matches('3-status.yaml', await json('status'));
    await matches('3-unreviewed-result.yaml', await result('apply', '--sync', '--plan-digest', '0'.repeat(20)));

    await matches('4-rollback-result.yaml', await result('rollback', 'web'));
    await matches('4-rollback-plan.txt', (await sandbox.succeed(['plan', '--sync', '--prune'], { env })).stdout);
    await matches('4-rollback-state.yaml', await storedState(sandbox));

    sandbox.write({ 'base/objects.yaml': [configMap('added')] });
    await matches('5-destructive-result.yaml', await result('apply', '--sync', '--prune', '--only', 'base'));

    await matches('6-destroy-result.yaml', await result('destroy', '--force'));
    await matches('6-destroy-state.yaml', await storedState(sandbox));
  }));
