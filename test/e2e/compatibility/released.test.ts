// Each folder of fixtures/ holds what one release left behind: a deployed project and a planned pull request.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { ACTIONS_BOT } from '../../support/github/repository.ts';
import { writeFiles } from '../../support/github/runner.ts';
import { GitHub } from '../../support/github/server.ts';
import { configMap, deployment, secret } from '../../support/objects.ts';
import { Scenario } from '../action/scenario.ts';
import { restore, withPinnedCluster } from './pinned-cluster.ts';
import { NAMESPACE, SECRET_KEY } from './sample-project.ts';

const FIXTURES = join(import.meta.dirname, 'fixtures');
const env = { NELM_SECRET_KEY: SECRET_KEY };

test.for(readdirSync(FIXTURES))('goes on from what release %s stored', (release) =>
  withPinnedCluster(inject('testbed'), async (sandbox) => {
    const read = (name: string) => readFileSync(join(FIXTURES, release, name), 'utf8');
    const live = (object) => sandbox.api.get({ ...object, metadata: { ...object.metadata, namespace: NAMESPACE } });
    const containerOf = async (name: string) => (await live(deployment(name))).spec.template.spec.containers[0];
    const plan = async () => (await sandbox.succeed(['plan', '--sync', '--prune', '--output', 'json'], { env })).json;
    const { deployed, proposed } = JSON.parse(read('files.json'));
    const github = await GitHub.start({ ...deployed, 'secret-values.yaml': read('secret-values.yaml') });
    onTestFinished(() => github.stop());
    const { repository } = github;
    for (const line of read('cluster.jsonl').trim().split('\n')) await restore(sandbox, JSON.parse(line));

    writeFiles(sandbox.dir, repository.tip().files);
    expect(await plan(), 'the state and the encrypted file').toMatchObject({ hasChanges: false });

    writeFiles(sandbox.dir, proposed);
    const planFile = join(FIXTURES, release, 'plan.json');
    expect((await plan()).digest, 'the digest').toBe(JSON.parse(read('plan.json')).digest);
    await sandbox.succeed(['apply', '--sync', '--only', 'cache', '--plan', planFile], { env });
    expect((await live(configMap('cache'))).data, 'the plan file').toEqual({ megabytes: '128' });

    const pull = repository.open(proposed);
    repository.pullRequestEvent(pull);
    repository.comment(pull, ACTIONS_BOT, read('comment.md'));
    await new Scenario(sandbox, github).passes(repository.merge(pull), { inputs: { 'secret-key': SECRET_KEY } });
    expect((await containerOf('web')).image, "the comment's record").toBe('web:2');
    expect(await live(configMap('legacy'))).toBeUndefined();
    expect(await containerOf('forum'), 'the upgrade baseline').toMatchObject({
      image: 'forum:2',
      env: expect.arrayContaining([{ name: 'THEME', value: 'custom' }]),
    });

    await sandbox.succeed(['rollback', 'web', '1']);
    expect((await containerOf('web')).image, 'the stored revision').toBe('web:1');
    expect(await live(secret('web', {}))).toMatchObject(secret('web', { password: 'sample-password' }));
  }),
);
