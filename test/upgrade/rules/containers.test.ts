import { describe, expect, test } from 'vitest';
import { env, heldIn, offered, Site, warningsIn, workload } from '../site.ts';

describe('image and command', () => {
  test('a hot fix stays until the source changes, and is then overwritten with a warning', () => {
    const site = new Site([workload('web')]);
    site.main('web').image = 'web:hotfix';
    expect(site.upgrade([workload('web')]).objects[0].write).toBe('none');
    expect(warningsIn(site.upgrade([workload('web', { image: 'web:2' })]))).toEqual([
      'The upgrade overwrites image (rule image), which was customised in the cluster.',
    ]);
    expect(site.main('web').image).toBe('web:2');
  });

  test('command and args are one value, and dropping them is an update', () => {
    const site = new Site([workload('web', { command: ['serve'], args: ['-v'] })]);
    expect(warningsIn(site.upgrade([workload('web', { args: ['run'] })]))).toEqual([]);
    expect(site.main('web')).toEqual({ name: 'web', image: 'web:1', args: ['run'] });
    site.upgrade([workload('web')]);
    expect(site.main('web')).toEqual({ name: 'web', image: 'web:1' });
  });
});

describe('env', () => {
  const web = (variables) => [workload('web', { env: env(variables) })];

  test('variables are added, and neither updated, deleted nor brought back', () => {
    const site = new Site(web({ CHANGED: 'old-value', DROPPED: '1', REMOVED: '1' }));
    site.main('web').env = env({ CHANGED: 'old-value', DROPPED: '1', MINE: '1', FIRST: 'mine' });
    const result = site.upgrade(web({ CHANGED: 'new-value', REMOVED: '1', ADDED: '1', FIRST: 'theirs' }));
    expect(site.variables('web')).toEqual({ CHANGED: 'old-value', DROPPED: '1', MINE: '1', FIRST: 'mine', ADDED: '1' });
    expect(heldIn(result)).toEqual([
      'env delete Deployment/web DROPPED',
      'env update Deployment/web CHANGED',
      'env update Deployment/web FIRST',
    ]);
    expect(JSON.stringify([result.held, result.notes, result.baseline])).not.toMatch(/-value|theirs/);
  });

  test('a held change can be accepted in a later run, on its own', () => {
    const site = new Site(web({ A: '1', B: '1' }));
    const [first] = offered(site.upgrade(web({ A: '2', B: '2' })));
    expect(first).toEqual({ row: 'env', object: 'Deployment/web', item: 'A' });
    site.upgrade(web({ A: '2', B: '2' }), { accept: [first] });
    expect(site.variables('web')).toEqual({ A: '2', B: '1' });
  });

  test('a new variable goes after what it uses and before what uses it', () => {
    const site = new Site(web({ LAST: '1' }));
    site.main('web').env = env({ BASE: '1', MINE: '$(URL)', LAST: '1', LATE: '1' });
    site.upgrade(web({ HOST: '$(BASE)', URL: '$(HOST)', AFTER: '$(LATE) $$(MINE)', LAST: '1' }));
    expect(Object.keys(site.variables('web'))).toEqual(['BASE', 'HOST', 'URL', 'MINE', 'LAST', 'LATE', 'AFTER']);
  });

  test('an impossible order is a warning', () => {
    const site = new Site(web({}));
    site.main('web').env = env({ MINE: '$(NEW)', LATE: '1' });
    expect(warningsIn(site.upgrade(web({ NEW: '$(LATE)' })))).toEqual([expect.stringContaining('No order of env')]);
  });

  test('of two variables with one name, the last counts', () => {
    const site = new Site([workload('web', { env: [...env({ A: '1' }), ...env({ A: '2' })] })]);
    expect(site.main('web').env).toEqual(env({ A: '2' }));
  });
});

test('probes are added, replaced whole and deleted, and the others stay', () => {
  const [http, tcp] = [{ httpGet: { port: 80 } }, { tcpSocket: { port: 80 } }];
  const site = new Site([workload('web', { livenessProbe: http, readinessProbe: http })]);
  site.main('web').livenessProbe = { ...http, timeoutSeconds: 9 };
  site.main('web').readinessProbe = { httpGet: { port: 80, path: '/', scheme: 'HTTP' }, timeoutSeconds: 1 };
  const next = workload('web', { readinessProbe: tcp, startupProbe: http });
  expect(warningsIn(site.upgrade([next]))).toEqual([
    'The upgrade deletes livenessProbe (rule probes), which was customised in the cluster.',
  ]);
  expect(site.get('Deployment/web')).toEqual(next);
});

describe('plugins', () => {
  test('a sidecar is added with its volume, and then frozen', () => {
    const proxy = { name: 'proxy', image: 'proxy:1', volumeMounts: [{ name: 'tmp', mountPath: '/tmp' }] };
    const web = (...sidecars) =>
      workload('web', {}, { sidecars, podSpec: { volumes: [{ name: 'tmp', emptyDir: {} }] } });
    const site = new Site([workload('web')]);
    site.upgrade([web(proxy)]);
    expect(heldIn(site.upgrade([web({ name: 'proxy', image: 'proxy:2', args: ['-v'] })]))).toEqual([
      'plugins update Deployment/web proxy',
    ]);
    expect(heldIn(site.upgrade([web()]))).toEqual(['plugins delete Deployment/web proxy']);
    expect(site.get('Deployment/web')).toEqual(web(proxy));
  });

  test("an init container that ran the main image follows it, and new ones keep the source's order", () => {
    const web = (image, ...initContainers) => workload('web', { image }, { podSpec: { initContainers } });
    const site = new Site([web('web:1', { name: 'migrate', image: 'web:1' })]);
    const next = web('web:2', { name: 'wait', image: 'wait:1' }, { name: 'migrate', image: 'web:2' });
    site.upgrade([next]);
    expect(site.get('Deployment/web')).toEqual(next);
  });
});
