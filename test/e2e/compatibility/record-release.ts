// Records what a release stores, for released.test.ts: `tsx record-release.ts CHECKOUT`, with a checkout of its tag.
import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { runAction, writeFiles } from '../../support/github/runner.ts';
import { GitHub } from '../../support/github/server.ts';
import { namespace } from '../../support/objects.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { withPinnedCluster } from './pinned-cluster.ts';
import { NAMESPACE, SECRET_KEY, STATE_NAMESPACE, sampleFiles } from './sample-project.ts';

const TYPES = ['v1 ConfigMap', 'v1 Secret', 'v1 PersistentVolumeClaim', 'apps/v1 Deployment'];

async function backUp({ api }: Sandbox): Promise<unknown[]> {
  const objects = await api.list({ apiVersion: 'v1', kind: 'PersistentVolume' });
  for (const name of [NAMESPACE, STATE_NAMESPACE]) {
    objects.push(await api.get(namespace(name)));
    for (const [apiVersion, kind] of TYPES.map((type) => type.split(' '))) {
      objects.push(...(await api.list({ apiVersion, kind, namespace: name })));
    }
  }
  return objects.filter(({ metadata }) => metadata.name !== 'kube-root-ca.crt');
}

const actionFolder = resolve(process.argv[2]);
const { version } = JSON.parse(readFileSync(join(actionFolder, 'package.json'), 'utf8'));
const folder = join(import.meta.dirname, 'fixtures', version);
if (existsSync(folder)) throw new Error(`${folder} exists, and what a release stored is never recorded again.`);

await withPinnedCluster({ actionFolder }, async (sandbox) => {
  const env = { NELM_SECRET_KEY: SECRET_KEY };
  const input = 'password: sample-password\n';
  const encrypted = (await sandbox.succeed(['secret', 'values', 'encrypt', '-'], { env, input })).stdout;
  const files = { deployed: sampleFiles(1), proposed: sampleFiles(2) };
  const github = await GitHub.start({ ...files.deployed, 'secret-values.yaml': encrypted });
  const { repository } = github;

  writeFiles(sandbox.dir, repository.tip().files);
  await sandbox.succeed(['apply', '--sync', '--prune', '--actor', 'alice', '--commit', repository.tip().sha], { env });
  await sandbox.kubectl(['-n', NAMESPACE, 'set', 'env', 'deployment/forum', 'THEME=custom']);
  const pull = repository.open(files.proposed);
  const inputs = { 'secret-key': SECRET_KEY };
  const { outputs } = await runAction(sandbox, github, repository.pullRequestEvent(pull), { inputs });

  writeFiles(folder, {
    'files.json': `${JSON.stringify(files, null, 2)}\n`,
    'secret-values.yaml': encrypted,
    'cluster.jsonl': (await backUp(sandbox)).map((object) => `${JSON.stringify(object)}\n`).join(''),
    'plan.json': readFileSync(outputs['plan-file'], 'utf8'),
    'comment.md': pull.comments[0].body,
  });
  await github.stop();
});
