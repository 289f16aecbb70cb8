import { describe, expect, test } from 'vitest';
import { claim, configMap, object, secret, statefulSet } from '../../support/objects.ts';
import { heldIn, marks, Site, warningsIn, workload } from '../site.ts';

const mounting = (name, volume, mount = {}, options = {}) =>
  workload(
    name,
    { volumeMounts: [{ name: 'files', mountPath: '/etc/app', ...mount }] },
    { ...options, podSpec: { volumes: [{ name: 'files', ...volume }] } },
  );

test('configGroups: groups, items and members are added, and nothing else', () => {
  const from = (...names) => ({ envFrom: names.map((name) => ({ configMapRef: { name } })) });
  const site = new Site([workload('web', from('base')), workload('job'), configMap('base', { A: '1', B: '1' })]);
  site.main('web').envFrom.push({ secretRef: { name: 'mine' } });
  const result = site.upgrade([
    workload('web', from('extra')),
    workload('job', from('base')),
    configMap('base', { A: '2', C: '2' }),
    configMap('extra'),
  ]);
  expect(site.get('ConfigMap/base').data).toEqual({ A: '1', B: '1', C: '2' });
  expect(site.main('web').envFrom).toEqual([...from('extra', 'base').envFrom, { secretRef: { name: 'mine' } }]);
  expect(site.main('job').envFrom).toEqual(from('base').envFrom);
  expect(heldIn(result)).toEqual([
    'configGroups delete ConfigMap/base B',
    'configGroups delete Deployment/web base',
    'configGroups update ConfigMap/base A',
  ]);
});

describe('storage', () => {
  const data = (name) => ({ persistentVolumeClaim: { claimName: name } });
  const storageClasses = { names: ['nfs', 'standard'], defaultName: 'standard' };

  test('a volume is added with its claim, and then not moved, resized or deleted', () => {
    const site = new Site([workload('web')]);
    site.upgrade([mounting('web', data('data')), claim('data')]);
    const larger = claim('data');
    larger.spec.resources.requests.storage = '5Gi';
    expect(heldIn(site.upgrade([mounting('web', data('data'), { mountPath: '/new' }), larger]))).toEqual([
      'storage update Deployment/web files',
      'storage update PersistentVolumeClaim/data spec.resources.requests.storage',
    ]);
    site.upgrade([workload('web')]);
    expect([...site.live.values()]).toEqual([mounting('web', data('data')), claim('data')]);
  });

  test('a claim that is still mounted is not deleted, even if that is accepted', () => {
    const site = new Site([mounting('web', data('data')), claim('data')]);
    const accept = [{ row: 'storage' as const, object: 'PersistentVolumeClaim/data' }];
    expect(site.upgrade([workload('web')], { accept }).retained).toEqual(['/PersistentVolumeClaim//data']);
    site.upgrade([workload('web')], { accept: [{ row: 'storage' }] });
    expect([...site.live.values()]).toEqual([workload('web')]);
  });

  test.each([
    ['the configured class', 'ceph', { storageClasses, fallbackStorageClass: 'nfs' }, 'nfs'],
    ['the default class', 'ceph', { storageClasses }, 'standard'],
    ['its own class, if that exists', 'nfs', { storageClasses }, 'nfs'],
    ['no class, if it asks for none', '', { storageClasses }, ''],
    ['its own class, if classes may not be listed', 'ceph', { fallbackStorageClass: 'nfs' }, 'ceph'],
  ])('a new claim gets %s', (_, wanted, options, expected) => {
    const templates = { volumeClaimTemplates: [claim('disk', {}, wanted)] };
    const site = new Site([claim('data', {}, wanted), statefulSet('db', { spec: templates })], options);
    expect(site.get('PersistentVolumeClaim/data').spec.storageClassName).toBe(expected);
    expect(site.get('StatefulSet/db').spec.volumeClaimTemplates[0].spec.storageClassName).toBe(expected);
  });

  test('a class from the same source counts, a shared claim is warned of, and no fallback is an error', () => {
    const shared = claim('data', {}, 'ceph');
    shared.spec.accessModes = ['ReadWriteMany'];
    const ceph = object('storage.k8s.io/v1', 'StorageClass', 'ceph');
    expect(new Site().plan([shared, ceph], { storageClasses }).notes).toEqual([]);
    expect(warningsIn(new Site().plan([shared], { storageClasses }))[0]).toContain('ReadWriteMany');
    expect(() => new Site([shared], { storageClasses: { names: ['nfs'] } })).toThrow('needs storage class "ceph"');
    expect(() => new Site([shared], { storageClasses, fallbackStorageClass: 'typo' })).toThrow('fallback "typo"');
  });

  test("a StatefulSet's new claim template is held with its mount, and cannot be accepted", () => {
    const containers = [{ name: 'main', image: 'app:2', volumeMounts: [{ name: 'disk', mountPath: '/disk' }] }];
    const site = new Site([statefulSet('db')]);
    const next = statefulSet('db', { spec: { volumeClaimTemplates: [claim('disk')] }, podSpec: { containers } });
    const { held } = site.upgrade([next], { accept: [{ row: 'storage' }] });
    expect(site.get('StatefulSet/db')).toEqual(statefulSet('db', { image: 'app:2' }));
    expect(held).toMatchObject([{ item: 'disk', reason: expect.stringContaining('--cascade=orphan') }]);
    expect(held[0].accept).toBeUndefined();
  });

  test('a mount waits while another is at its path', () => {
    const site = new Site([workload('web')]);
    site.main('web').volumeMounts = [{ name: 'mine', mountPath: '/etc/app' }];
    expect(site.upgrade([mounting('web', { emptyDir: {} })]).held[0].reason).toContain(
      'mine is mounted at the same path',
    );
    expect(site.main('web').volumeMounts).toHaveLength(1);
  });
});

describe('configFiles', () => {
  const files = (...items) => ({ configMap: { name: 'conf', ...(items.length > 0 && { items }) } });

  test('content is added and updated; names and paths stay', () => {
    const site = new Site([mounting('web', files({ key: 'a', path: 'a' })), configMap('conf', { a: '1', gone: '1' })]);
    const moved = mounting('web', files({ key: 'a', path: 'moved' }, { key: 'b', path: 'b' }), { mountPath: '/new' });
    const result = site.upgrade([moved, configMap('conf', { a: '2', b: '2' })]);
    expect(site.get('ConfigMap/conf').data).toEqual({ a: '2', b: '2', gone: '1' });
    expect(site.get('Deployment/web')).toEqual(
      mounting('web', files({ key: 'a', path: 'a' }, { key: 'b', path: 'b' })),
    );
    expect(heldIn(result)).toEqual([
      'configFiles delete ConfigMap/conf gone',
      'configFiles update Deployment/web files',
    ]);
  });

  test('in a ConfigMap used both ways, only mounted keys are files', () => {
    const web = mounting('web', files(), { subPath: 'file' });
    web.spec.template.spec.containers[0].envFrom = [{ configMapRef: { name: 'conf' } }];
    const site = new Site([web, configMap('conf', { file: '1', VAR: '1' })]);
    site.upgrade([web, configMap('conf', { file: '2', VAR: '2' })]);
    expect(site.get('ConfigMap/conf').data).toEqual({ file: '2', VAR: '1' });
  });

  test('files of a projected volume are files', () => {
    const projected = (...names) =>
      mounting('web', { projected: { sources: names.map((name) => ({ configMap: { name } })) } });
    const site = new Site([projected('conf'), configMap('conf', { a: '1' })]);
    const next = [projected('conf', 'more'), configMap('conf', { a: '2' }), configMap('more')];
    site.upgrade(next);
    expect([...site.live.values()]).toEqual(next);
  });

  test('Secrets and shared files are only added to, unless they are marked', () => {
    const source = (value, meta?) => [
      mounting('a', files()),
      mounting('b', files()),
      configMap('conf', { key: value }, meta),
      mounting('c', { secret: { secretName: 'tls' } }),
      secret('tls', { key: value }, meta),
    ];
    const site = new Site(source('1'));
    expect(heldIn(site.upgrade(source('2')))).toEqual([
      'configFiles update ConfigMap/conf key',
      'configFiles update Secret/tls key',
    ]);
    const marked = source('2', marks({ attribute: 'config-file' }));
    site.upgrade(marked);
    expect([...site.live.values()]).toEqual(marked);
  });

  test('a file that the source stopped mounting is still a file', () => {
    const site = new Site([mounting('web', files()), configMap('conf', { a: '1' })]);
    site.upgrade([workload('web'), configMap('conf', { a: '2' })]);
    expect(site.get('ConfigMap/conf').data).toEqual({ a: '2' });
  });

  test('an immutable ConfigMap is left as it is', () => {
    const sealed = (a) => [mounting('web', files()), { ...configMap('conf', { a }), immutable: true }];
    expect(new Site(sealed('1')).upgrade(sealed('2')).held).toMatchObject([
      { reason: expect.stringContaining('immutable') },
    ]);
  });
});
