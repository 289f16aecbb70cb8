import { describe, expect, test } from 'vitest';
import { claim, configMap, secret, service, statefulSet } from '../../support/objects.ts';
import { env, heldIn, marks, offered, Site, warningsIn, workload } from '../site.ts';

const provider = (name, ports = [{ name, port: 3306 }], meta = {}) => [workload(name), service(name, meta, { ports })];
const dependant = (to?, main = {}) => workload('a', main, to ? marks({ 'connects-to': to }) : {});
const edgesOf = (site) => site.get('Deployment/a').metadata.annotations?.['tazuna.pepabo.com/connects-to'];
const TO_B = { B_HOST: 'b', B_PORT: '3306' };

describe('componentDependencies', () => {
  test('no edge is made to a new component that is not selected, until it is installed', () => {
    const site = new Site([dependant()]);
    const next = [dependant('b'), ...provider('b')];
    expect(heldIn(site.upgrade(next, { select: ['a'] }))).toEqual(['componentDependencies add Deployment/a b']);
    expect([...site.live.values()]).toEqual([dependant()]);
    site.upgrade(next);
    expect([edgesOf(site), site.variables('a')]).toEqual(['b', TO_B]);
  });

  test.each([[['a']], [['a', 'b']]])('an edge is made to an installed component when %j is selected', (select) => {
    const site = new Site([dependant(), ...provider('b')]);
    site.upgrade([dependant('b'), ...provider('b')], { select });
    expect([edgesOf(site), site.variables('a')]).toEqual(['b', TO_B]);
  });

  test('an edge to a component that was not published is no edge and no error', () => {
    const site = new Site([dependant()]);
    site.upgrade([dependant('b')]);
    expect([...site.live.values()]).toEqual([dependant()]);
    expect([...new Site([dependant('b')]).live.values()]).toEqual([dependant()]);
  });

  test("a dropped edge is deleted, and the operator's edges to any component stay", () => {
    const site = new Site([dependant('b'), ...provider('b'), ...provider('d')]);
    Object.assign(site.get('Deployment/a').metadata, marks({ 'connects-to': 'b, c, d' }));
    site.main('a').env.push(...env({ C_HOST: 'c' }));
    site.upgrade([dependant(), ...provider('b'), ...provider('d')]);
    expect([edgesOf(site), site.variables('a')]).toEqual(['c,d', { C_HOST: 'c' }]);
  });

  test('a dropped edge stays until its far end is selected too', () => {
    const site = new Site([dependant('b'), ...provider('b')]);
    const next = [dependant(), ...provider('b')];
    expect(heldIn(site.upgrade(next, { select: ['a'] }))).toEqual(['componentDependencies delete Deployment/a b']);
    expect([edgesOf(site), site.variables('a')]).toEqual(['b', TO_B]);
    site.upgrade(next);
    expect(site.get('Deployment/a')).toEqual(dependant());
  });

  test('an edge to a retained component stays until its deletion is accepted', () => {
    const site = new Site([dependant('b'), ...provider('b')]);
    const result = site.upgrade([dependant()]);
    expect(site.variables('a')).toEqual(TO_B);
    site.upgrade([dependant()], { accept: offered(result) });
    expect([...site.live.values()]).toEqual([dependant()]);
  });

  test('the policy can declare the edges of a source that has no annotations', () => {
    const site = new Site();
    const result = site.upgrade([dependant(), ...provider('b')], { components: { a: { connectsTo: ['b', 'x'] } } });
    expect(site.variables('a')).toEqual(TO_B);
    expect(warningsIn(result)).toEqual([expect.stringContaining('unknown component "x". The components are: a, b.')]);
  });
});

describe('connectionInfo', () => {
  const mysql = (name = 'mysql', meta = {}) => provider('db', [{ name, port: 3306 }], meta);

  test('the pair comes first, and follows the governance mode and the alias', () => {
    const web = dependant('db', { env: env({ URL: '$(MYSQL_HOST)' }) });
    const site = new Site([web, ...mysql()]);
    expect(site.main('a').env).toEqual(env({ MYSQL_HOST: 'db', MYSQL_PORT: '3306', URL: '$(MYSQL_HOST)' }));
    site.upgrade([web, ...mysql()], { governanceMode: 'built-in-mesh' });
    expect(site.variables('a').MYSQL_HOST).toBe('127.0.0.1');
    site.upgrade([web, ...mysql('my-sql')]);
    expect(Object.keys(site.variables('a'))).toEqual(['MY_SQL_HOST', 'MY_SQL_PORT', 'URL']);
    site.upgrade([web, ...mysql('my-sql', marks({ 'port-alias': '3306=store' }))]);
    expect(Object.keys(site.variables('a'))).toEqual(['STORE_HOST', 'STORE_PORT', 'URL']);
  });

  test('it is computed from the Service as merged, not as published', () => {
    const site = new Site([dependant('db'), ...mysql()]);
    site.get('Service/db').spec.ports.push({ name: 'debug', port: 9 });
    site.upgrade([dependant('db'), ...mysql('renamed')], { select: ['a'] });
    expect(site.variables('a')).toEqual({ MYSQL_HOST: 'db', MYSQL_PORT: '3306' });
  });

  test('the host has a namespace when that differs, an unnamed port goes by its component, and headless yields', () => {
    const meta = { namespace: 'data' };
    const headless = service('a-peers', meta, { clusterIP: 'None', selector: { app: 'db' } });
    const site = new Site([dependant('db'), workload('db', {}, meta), headless, service('db', meta)]);
    expect(site.variables('a')).toEqual({ DB_HOST: 'db.data', DB_PORT: '80' });
  });

  test("the dependant's own variable wins, whether the source or the operator set it", () => {
    const site = new Site([dependant(), ...mysql()]);
    site.main('a').env = env({ MYSQL_HOST: 'mine' });
    site.upgrade([dependant('db'), ...mysql()]);
    expect(site.variables('a')).toEqual({ MYSQL_HOST: 'mine', MYSQL_PORT: '3306' });
    site.upgrade([dependant('db', { env: env({ MYSQL_PORT: '1' }) }), ...mysql()]);
    expect(site.variables('a')).toEqual({ MYSQL_HOST: 'mine', MYSQL_PORT: '1' });
  });

  test('other items are added, and never updated or deleted', () => {
    const info = (values) => secret('db', values, marks({ attribute: 'connection-info', component: 'db' }));
    const site = new Site([dependant('db'), workload('db'), info({ USER: 'a', OLD: 'a' })]);
    const result = site.upgrade([dependant('db'), workload('db'), info({ USER: 'b', PASS: 'b' })]);
    expect(site.get('Secret/db')).toEqual(info({ USER: 'a', OLD: 'a', PASS: 'b' }));
    expect(Object.keys(site.variables('a'))).toEqual(['OLD', 'PASS', 'USER']);
    expect(site.variables('a').PASS).toEqual({ secretKeyRef: { name: 'db', key: 'PASS' } });
    expect(heldIn(result)).toEqual(['connectionInfo delete Secret/db OLD', 'connectionInfo update Secret/db USER']);
  });

  test('two providers with one alias, and a malformed alias, are errors', () => {
    const http = [{ name: 'http', port: 80 }];
    expect(() => new Site([dependant('b,c'), ...provider('b', http), ...provider('c', http)])).toThrow(
      'Deployment a would get HTTP_HOST from both b and c.',
    );
    expect(() => new Site([dependant('db'), ...mysql('mysql', marks({ 'port-alias': 'mysql' }))])).toThrow(
      'cannot be "mysql"',
    );
  });
});

describe('storageDependencies', () => {
  const mounting = (name, ...claims) =>
    workload(
      name,
      claims.length > 0 ? { volumeMounts: claims.map((id) => ({ name: id, mountPath: `/${id}` })) } : {},
      claims.length > 0
        ? { podSpec: { volumes: claims.map((id) => ({ name: id, persistentVolumeClaim: { claimName: id } })) } }
        : {},
    );
  const b = [mounting('b', 'b-data'), claim('b-data', marks({ component: 'b' }))];

  test('no volume of a new component that is not selected is mounted, until it is installed', () => {
    const site = new Site([mounting('a')]);
    const next = [mounting('a', 'b-data'), ...b];
    expect(heldIn(site.upgrade(next, { select: ['a'] }))).toEqual(['storageDependencies add Deployment/a b-data']);
    expect([...site.live.values()]).toEqual([mounting('a')]);
    expect([...new Site(next, { select: ['a'] }).live.values()]).toEqual([mounting('a')]);
    site.upgrade(next);
    expect([...site.live.values()]).toEqual(next);
  });

  test.each([[['a']], [['a', 'b']]])('a volume of an installed component is mounted when %j is selected', (select) => {
    const site = new Site([mounting('a'), ...b]);
    site.upgrade([mounting('a', 'b-data'), ...b], { select });
    expect(site.get('Deployment/a')).toEqual(mounting('a', 'b-data'));
  });

  test('a volume of a component that was not published is no mount and no error', () => {
    const site = new Site([mounting('a')]);
    const result = site.upgrade([mounting('a', 'b-data')], {
      absentClaims: new Set(['/PersistentVolumeClaim//b-data']),
    });
    expect(site.get('Deployment/a')).toEqual(mounting('a'));
    expect(heldIn(result)).toEqual(['storageDependencies add Deployment/a b-data']);
  });

  test("a dropped mount is deleted, but neither the claim nor the mount of a foreign component's volume", () => {
    const site = new Site([mounting('a', 'b-data'), ...b]);
    site.put(mounting('a', 'b-data', 'c-data'));
    site.upgrade([mounting('a'), ...b]);
    expect([...site.live.values()]).toEqual([mounting('a', 'c-data'), ...b]);
  });

  test('a dropped mount stays until its far end is selected too', () => {
    const site = new Site([mounting('a', 'b-data'), ...b]);
    expect(heldIn(site.upgrade([mounting('a'), ...b], { select: ['a'] }))).toEqual([
      'storageDependencies delete Deployment/a b-data',
    ]);
    expect(site.get('Deployment/a')).toEqual(mounting('a', 'b-data'));
    site.upgrade([mounting('a'), ...b]);
    expect(site.get('Deployment/a')).toEqual(mounting('a'));
  });

  test("a claim's first user stays its owner, so a second one's mount is a dependency", () => {
    const unmarked = [mounting('b', 'b-data'), claim('b-data')];
    const site = new Site([mounting('a'), ...unmarked]);
    site.upgrade([mounting('a', 'b-data'), ...unmarked]);
    site.upgrade([mounting('a'), ...unmarked]);
    expect(site.get('Deployment/a')).toEqual(mounting('a'));
  });

  test("a StatefulSet's claim belongs to it", () => {
    const db = statefulSet('db', { spec: { volumeClaimTemplates: [claim('disk')] } });
    const site = new Site([mounting('a', 'disk-db-0'), db]);
    site.upgrade([mounting('a'), db]);
    expect(site.get('Deployment/a')).toEqual(mounting('a'));
  });

  test('a volume stays while the operator mounts it elsewhere', () => {
    const site = new Site([mounting('a', 'b-data'), ...b]);
    site.main('a').volumeMounts.push({ name: 'b-data', mountPath: '/mine' });
    expect(site.upgrade([mounting('a'), ...b]).held[0].reason).toBe('A container still mounts this volume.');
    expect(site.main('a').volumeMounts).toEqual([{ name: 'b-data', mountPath: '/mine' }]);
    expect(site.pod('a').volumes).toHaveLength(1);
  });

  test("a volume that moves to another component's claim is one edge deleted and one added", () => {
    const c = [mounting('c', 'c-data'), claim('c-data', marks({ component: 'c' }))];
    const moved = mounting('a', 'b-data');
    moved.spec.template.spec.volumes[0].persistentVolumeClaim.claimName = 'c-data';
    const site = new Site([mounting('a', 'b-data'), ...b, ...c]);
    site.upgrade([moved, ...b, ...c], { select: ['a', 'c'] });
    expect(site.get('Deployment/a')).toEqual(mounting('a', 'b-data'));
    site.upgrade([moved, ...b, ...c]);
    expect(site.get('Deployment/a')).toEqual(moved);
  });
});

test("a variable waits for a key that an unselected component's ConfigMap does not have yet", () => {
  const b = (data) => [workload('b'), configMap('b', data, marks({ component: 'b', attribute: 'config-group' }))];
  const next = [
    dependant(undefined, { env: [{ name: 'X', valueFrom: { configMapKeyRef: { name: 'b', key: 'x' } } }] }),
    ...b({ x: '1' }),
  ];
  const site = new Site([dependant(), ...b({})]);
  expect(site.upgrade(next, { select: ['a'] }).held[0].reason).toContain('needs key x of ConfigMap b');
  site.upgrade(next);
  expect([...site.live.values()]).toEqual(next);
});
