import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { heldIn, mainOf, Site } from './site.ts';

const SAMPLE = new URL('fixtures/format-1/installed.json', import.meta.url);

test('a baseline of format 1 still tells the vendor’s changes from the operator’s', () => {
  const { source, baseline } = JSON.parse(readFileSync(SAMPLE, 'utf8'));
  const site = new Site();
  site.put(...source);
  site.baseline = baseline;
  Object.assign(site.main('api'), { image: 'hotfix', livenessProbe: { tcpSocket: { port: 81 } } });
  site.get('ConfigMap/files').data['api.conf'] = 'workers 8';

  const same = site.plan(source);
  expect([same.objects.filter(({ write }) => write !== 'none'), heldIn(same)]).toEqual([[], []]);

  mainOf(source[0]).image = 'api:2';
  site.upgrade(source);
  expect(site.main('api')).toMatchObject({ image: 'api:2', livenessProbe: { tcpSocket: { port: 81 } } });
  expect(site.get('ConfigMap/files').data).toEqual({ 'api.conf': 'workers 8' });
});
