import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { deployment, secret } from '../../support/objects.ts';

test.concurrent('a real plan shows a renamed file by line, and a rotated password nowhere', async ({ sandbox }) => {
  const release = (version: number) => {
    const password = `canary-password-${version}`;
    const app = sandbox.kustomization('app', [
      deployment('api', { image: `api:1.${version}`, logs: [`login with ${password}`] }),
      secret('database', { password }),
    ]);
    const configMapGenerator = [{ name: 'nginx', files: ['nginx.conf'] }];
    sandbox.write({
      'app/kustomization.yaml': { namespace: sandbox.namespace, resources: ['objects.yaml'], configMapGenerator },
      'app/nginx.conf': `server {\n\tlisten 80;\n\tsend_timeout ${version};\n}\n`,
    });
    sandbox.project({ manifests: [app] });
  };
  release(1);
  await sandbox.succeed(['apply', '--no-wait']);
  release(2);

  const { stdout, output } = await sandbox.succeed(['plan', '--sync', '--prune', '--output', 'markdown']);

  expect(stdout).toContain('| app | | 3 | | `api` image 1.1 → 1.2, changes env TESTBED');
  expect(stdout.match(/<summary>app: ConfigMap .*/g)).toEqual([expect.stringContaining('renamed from')]);
  expect(stdout).toContain('     \tlisten 80;\n-    \tsend_timeout 1;\n+    \tsend_timeout 2;\n');
  expect(stdout).toContain('-  password: (hidden)\n+  password: (hidden, changed)\n');
  expect(stdout).toContain('value: login with (hidden, changed)');
  expect(output).not.toMatch(/canary|Y2FuYXJ5/);
});
