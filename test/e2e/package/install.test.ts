import { cpSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { configMap } from '../../support/objects.ts';
import { pathWithTools, toolPath } from '../../support/tools.ts';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));

/** `--offline` proves that the package needs nothing from a registry. */
test.concurrent.for([
  ['a tarball', 'node20', () => `./package/tazuna-action-${version}.tgz`],
  ['a git URL', 'node24', (sandbox) => `git+file://${sandbox.path('package')}`],
])('installed from %s, tazuna plans and applies on %s', async ([, node, specifier], { sandbox }) => {
  const PATH = `${dirname(toolPath('node', node))}:${pathWithTools()}`;
  // The sandbox's NODE_OPTIONS name a snapshot that only Node 24 can read.
  const env = { PATH, NODE_OPTIONS: undefined, npm_config_update_notifier: 'false' };
  const run = async (program, args, cwd = sandbox.dir) => {
    const { code, stdout, output } = await sandbox.start(program, args, { cwd, env }).done;
    expect(code, output).toBe(0);
    return stdout;
  };
  const copy = sandbox.path('package');
  for (const name of ['package.json', 'package-lock.json', 'LICENSE', 'schema', '.gitignore'])
    cpSync(name, join(copy, name), { recursive: true });
  for (const name of ['action.yml', 'dist'])
    cpSync(join(sandbox.testbed.actionFolder, name), join(copy, name), { recursive: true });
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Release']]) await run('git', args, copy);
  await run('npm', ['pack'], copy);
  sandbox.project({ manifests: [sandbox.kustomization('app', [configMap('settings')])] });

  await run('npm', ['install', '--offline', '--no-audit', '--prefix', '.', specifier(sandbox)]);

  const tazuna = sandbox.path('node_modules/.bin/tazuna');
  expect(await run('node', ['--version'])).toContain(`v${node.slice(4)}.`);
  expect(await run(tazuna, ['version'])).toContain(`tazuna ${version} `);
  expect(await run(tazuna, ['plan'])).toContain('settings (to be created)');
  await run(tazuna, ['apply']);
  expect(await sandbox.live(configMap('settings'))).toBeDefined();
});
