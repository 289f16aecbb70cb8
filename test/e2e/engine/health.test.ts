import { expect } from 'vitest';
import { resultMarkdown } from '../../../src/report/markdown/result.ts';
import { resultText } from '../../../src/report/text/result.ts';
import { test } from '../../support/e2e.ts';
import { crd, object } from '../../support/objects.ts';
import { apply } from './plans.ts';

test.concurrent('health checks decide, and the outcome names what is paused or unhealthy', async ({ sandbox }) => {
  const group = `${sandbox.id}.example.com`;
  await Promise.all(['Widget', 'Gadget'].map((kind) => sandbox.api.define(crd(group, kind))));
  const make = (kind: string, name: string, round = '1') =>
    sandbox.placed(object(`${group}/v1`, kind, name, { labels: { round } }, { spec: { size: 1 } }));
  const healthChecks = [
    { apiVersion: `${group}/v2`, kind: 'Widget', current: "status.mood == 'calm'", failed: 'status.faults > 2' },
  ];
  const version = (round: string) =>
    sandbox.project({
      healthChecks,
      manifests: [
        sandbox.kustomization('app', [
          make('Widget', 'idle'),
          make('Widget', 'busy', round),
          make('Gadget', 'canary', round),
        ]),
      ],
    });
  version('1');
  await apply(sandbox, '--no-wait');
  await sandbox.api.patchStatus(make('Widget', 'idle'), { mood: 'sad', faults: 0, message: 'no disk' });
  await sandbox.api.patchStatus(make('Widget', 'busy'), { mood: 'calm', faults: 0, phase: 'Failed' });
  await sandbox.api.patchStatus(make('Gadget', 'canary'), { phase: 'Paused' });

  version('2');
  const result = await apply(sandbox);

  expect(result.paused).toMatchObject([{ object: { name: 'canary' }, reason: 'status.phase is Paused' }]);
  expect(result.unhealthy).toMatchObject([{ object: { name: 'idle' }, reason: expect.stringContaining('no disk') }]);
  for (const view of [resultText(result, { color: false }), resultMarkdown(result, { limit: 10_000 })]) {
    expect(view).toMatch(/Paused, waiting for a person.*canary.*Unchanged, but not healthy.*idle.*no disk/s);
  }

  await sandbox.api.patchStatus(make('Widget', 'busy'), { faults: 3, message: 'burnt out' });
  version('3');
  const { code, stderr } = await sandbox.tazuna(['apply', '--sync']);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/busy failed: .*burnt out/)]);
});

test.concurrent('check names the line of a health check that does not compile', async ({ sandbox }) => {
  sandbox.project({ manifests: [], healthChecks: [{ apiVersion: 'example.com/v1', current: 'status.phase ==' }] });
  const { code, json } = await sandbox.tazuna(['check', '-o', 'json']);
  expect(code).toBe(1);
  expect(json.problems).toMatchObject([{ line: expect.any(Number), message: expect.stringContaining('not valid') }]);
});
