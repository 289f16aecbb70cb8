import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { Api } from '../../support/api.ts';
import { test } from '../../support/e2e.ts';
import { configMap } from '../../support/objects.ts';

test('the fault proxy breaks the chosen requests and passes the rest', async ({ sandbox }) => {
  const proxy = await sandbox.faultProxy();
  const api = new Api({ url: proxy.url, ca: sandbox.testbed.ca }, sandbox.token);
  const throttled = proxy.add({ match: /^GET \/version/, skip: 1, times: 1, fault: { status: 429 } });
  const version = () =>
    api.request('GET', '/version').then(
      () => 200,
      (error) => error.status,
    );
  expect([await version(), await version(), await version(), throttled.hits]).toEqual([200, 429, 200, 1]);

  for (const fault of ['reset', 'lose-answer', 'truncate'] as const) {
    proxy.add({ match: ({ write }) => write, times: 1, fault });
    await expect(api.apply(sandbox.placed(configMap(fault)))).rejects.toThrow();
    expect((await sandbox.live(configMap(fault))) !== undefined).toBe(fault !== 'reset');
  }

  const watch = () => api.open('GET', `/api/v1/namespaces/${sandbox.namespace}/secrets?watch=1&resourceVersion=0`);
  const expired = text(await watch());
  proxy.cutWatches('expire');
  expect(JSON.parse(await expired)).toMatchObject({ type: 'ERROR', object: { code: 410 } });
  const dropped = text(await watch());
  proxy.cutWatches();
  await expect(dropped).rejects.toThrow();
  api.close();
});
