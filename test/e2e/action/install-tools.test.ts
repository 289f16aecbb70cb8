import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect } from 'vitest';
import { platformOf, releaseOf } from '../../../src/action/tools/releases.ts';
import { tgzOf } from '../../support/artifacts.ts';
import { configMap } from '../../support/objects.ts';
import { planComment, test } from './scenario.ts';

test("the engine renders with the version that the action installed, not the runner's", async ({
  scenario,
  sandbox,
  onTestFinished,
}) => {
  const { archive } = releaseOf('kustomize', '9.9.9', platformOf(process.platform, process.arch));
  const object = sandbox.placed(configMap('from-the-mirror'));
  const bytes = tgzOf({ kustomize: `#!/bin/sh\necho '${JSON.stringify(object)}'` });
  const checksums = `${createHash('sha256').update(bytes).digest('hex')}  ${archive}\n`;
  const mirror = createServer(({ url }, response) => response.end(url.endsWith(archive) ? bytes : checksums));
  await once(mirror.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => mirror.close().closeAllConnections());
  const inputs = {
    only: 'app',
    'kustomize-version': '9.9.9',
    'tools-mirror': `http://127.0.0.1:${mirror.address().port}`,
  };

  const pull = await scenario.propose({}, { inputs });

  expect(planComment(pull).body).toContain('from-the-mirror');
});
