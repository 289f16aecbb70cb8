import { describe, expect, test } from 'vitest';
import { claim, configMap, object, secret, service, statefulSet } from '../support/objects.ts';
import { env, heldIn, marks, offered, Site, warningsIn, workload } from './site.ts';

const role = (verbs, meta?) => object('rbac.authorization.k8s.io/v1', 'Role', 'reader', meta, { rules: [{ verbs }] });
const mounting = (name, volume, mount = {}, options = {}) =>
  workload(
    name,
    { volumeMounts: [{ name: 'files', mountPath: '/etc/app', ...mount }] },
    { ...options, podSpec: { volumes: [{ name: 'files', ...volume }] } },
  );

describe('components', () => {
  test('a new one is added, a changed one updated, and a dropped one retained with its Service', () => {
    const site = new Site([workload('web'), workload('old'), service('old')]);
    const result = site.upgrade([workload('web', { image: 'web:2' }), workload('new')]);
    expect(site.main('web').image).toBe('web:2');
    expect(site.get('Deployment/new')).toEqual(workload('new'));
    expect(result.retained).toEqual(['apps/Deployment//old', '/Service//old']);
    expect(heldIn(result)).toEqual(['components delete Deployment/old', 'ports delete Service/old']);
  });

  test('one that was deleted in the cluster is made again', () => {
    const site = new Site([workload('web')]);
    site.live.clear();
    site.upgrade([workload('web')], { rules: { components: [] } });
    expect(site.get('Deployment/web')).toEqual(workload('web'));
  });

  test('without update and add, nothing of a component changes', () => {
    const site = new Site([workload('web')]);
    const next = [workload('web', { image: 'web:2' }), workload('new'), service('new')];
    const result = site.upgrade(next, { rules: { components: [] } });
    expect([...site.live.values()]).toEqual([workload('web')]);
    expect(heldIn(result)).toEqual(['components add Deployment/new', 'components update Deployment/web']);
    site.upgrade(next, { rules: { components: [] }, accept: offered(result) });
    expect([...site.live.values()]).toEqual(next);
  });

  test('the main container stays the main one when another is put first, or when it is renamed', () => {
    const containers = (...list) => [workload('web', {}, { podSpec: { containers: list } })];
    const site = new Site(containers({ name: 'app', image: 'app:1' }));
    site.upgrade(containers({ name: 'proxy', image: 'proxy:1' }, { name: 'app', image: 'app:2' }));
    expect(site.pod('web').containers.map(({ image }) => image)).toEqual(['proxy:1', 'app:2']);
    site.upgrade(containers({ name: 'server', image: 'app:3' }, { name: 'proxy', image: 'proxy:1' }));
    expect(site.pod('web').containers[1]).toEqual({ name: 'app', image: 'app:3' });
  });
});

describe('appPlugins', () => {
  const plugin = (mode, extra = {}) => configMap('injector', { mode }, marks({ attribute: 'plugin', ...extra }));

  test('one is added, and then neither updated nor deleted', () => {
    const site = new Site([plugin('a')]);
    expect(heldIn(site.upgrade([plugin('b')]))).toEqual(['appPlugins update ConfigMap/injector data.mode']);
    expect(heldIn(site.upgrade([]))).toEqual(['appPlugins delete ConfigMap/injector']);
    expect(site.get('ConfigMap/injector')).toEqual(plugin('a'));
  });

  test('one that someone else installed is not adopted', () => {
    const site = new Site();
    site.put(configMap('injector', { mode: 'theirs' }));
    const result = site.plan([plugin('a', { manifest: 'shop' })]);
    expect(result).toMatchObject({ objects: [], retained: [], held: [] });
    expect(result.notes[0].note.message).toContain('already installed');
  });
});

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

describe('k8sResources', () => {
  const policy = (spec) => object('networking.k8s.io/v1', 'NetworkPolicy', 'net', {}, { spec });

  test('an object is created, and then never written or deleted', () => {
    const site = new Site([role(['get'], { labels: { 'helm.sh/chart': 'shop-1' } })]);
    const result = site.upgrade([role(['get', 'list'], { labels: { 'helm.sh/chart': 'shop-2' } })]);
    expect(result.objects[0].write).toBe('none');
    expect(result.held).toEqual([
      {
        object: { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', name: 'reader' },
        row: 'k8sResources',
        verb: 'update',
        item: 'rules',
        reason: 'In an upgrade, other Kubernetes resources are not updated.',
        accept: 'accept: [{ row: k8sResources, object: Role/reader }]',
      },
    ]);
    expect(site.upgrade([]).retained).toHaveLength(1);
  });

  test("with update, it follows the source field by field, and keeps the operator's fields", () => {
    const rules = { k8sResources: ['add', 'update'] } as never;
    const site = new Site([policy({ podSelector: { matchLabels: { a: 'b' } }, egress: [{}] })]);
    site.get('NetworkPolicy/net').spec.ingress = [{}];
    expect(site.upgrade([policy({ podSelector: {} })], { rules }).held).toEqual([]);
    expect(site.get('NetworkPolicy/net').spec).toEqual({ podSelector: {}, ingress: [{}] });
  });

  test('ownership is recorded even on a frozen object', () => {
    const site = new Site();
    site.put(role(['get']));
    site.upgrade([role(['list'], marks({ manifest: 'shop' }))]);
    expect(site.get('Role/reader')).toEqual(role(['get'], marks({ manifest: 'shop' })));
  });
});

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

describe('ports', () => {
  const app = (ports, servicePorts, spec = {}, main = {}) => [
    workload('web', { ports, ...main }),
    service('web', {}, { ports: servicePorts, ...spec }),
  ];
  const portsOf = (site) => site.get('Service/web').spec.ports;

  test('protocol and name are updated; numbers stay and nothing closes', () => {
    const site = new Site(
      app(
        [{ containerPort: 53 }],
        [
          { name: 'dns', port: 53, targetPort: 53 },
          { name: 'x', port: 9 },
        ],
      ),
    );
    portsOf(site)[0].nodePort = 30053;
    const next = { name: 'domain', port: 53, protocol: 'UDP', appProtocol: 'dns', targetPort: 5353 };
    const result = site.upgrade(app([{ containerPort: 53, protocol: 'UDP' }], [next]));
    expect(site.main('web').ports).toEqual([{ containerPort: 53, protocol: 'UDP' }]);
    expect(portsOf(site)).toEqual([
      { ...next, targetPort: 53, nodePort: 30053 },
      { name: 'x', port: 9 },
    ]);
    expect(heldIn(result)).toEqual(['ports delete Service/web 9', 'ports update Service/web 53']);
    site.upgrade(app([], [next]), { accept: offered(result) });
    expect(portsOf(site)).toEqual([{ ...next, nodePort: 30053 }]);
  });

  test('a second protocol on one number is a second port', () => {
    const [tcp, udp] = [
      { name: 'tcp', port: 53 },
      { name: 'udp', port: 53, protocol: 'UDP' },
    ];
    const site = new Site(app([], [udp]));
    site.upgrade(app([], [tcp, udp]));
    expect(portsOf(site)).toEqual([tcp, udp]);
  });

  test('a new number is a new port, which takes the name until a rollback returns it', () => {
    const at = (port) => app([{ name: 'http', containerPort: port }], [{ name: 'http', port }]);
    const site = new Site(at(80));
    site.upgrade(at(8080));
    expect(portsOf(site)).toEqual([
      { name: 'http-80', port: 80 },
      { name: 'http', port: 8080 },
    ]);
    expect(warningsIn(site.upgrade(at(80)))).toEqual([]);
    expect(site.main('web').ports.map(({ name }) => name)).toEqual(['http', 'http-8080']);
  });

  test('an unnamed port gets a name when another joins it', () => {
    const site = new Site(app([], [{ port: 80 }]));
    site.upgrade(app([], [{ port: 81 }]));
    expect(portsOf(site)).toEqual([
      { name: 'port-80', port: 80 },
      { name: 'port-81', port: 81 },
    ]);
  });

  test('a Service is opened, but not closed', () => {
    const typed = (type) => app([], [{ port: 80 }], type && { type });
    const site = new Site(typed(undefined));
    site.upgrade(typed('NodePort'));
    expect(heldIn(site.upgrade(typed(undefined)))).toEqual(['ports update Service/web type']);
    expect(site.get('Service/web').spec.type).toBe('NodePort');
    site.get('Service/web').spec.type = 'LoadBalancer';
    site.upgrade(typed('ClusterIP'));
    expect(site.get('Service/web').spec.type).toBe('LoadBalancer');
  });

  test('probes, target ports, routes and monitors follow a new name', () => {
    const named = (name) => app([{ name, containerPort: 80 }], [{ name, port: 80, targetPort: name }]);
    const backend = (name) => ({ defaultBackend: { service: { name: 'web', port: { name } } } });
    const monitor = { selector: { matchLabels: { app: 'web' } }, podMetricsEndpoints: [{ port: 'http' }] };
    const site = new Site([
      ...named('http'),
      object('networking.k8s.io/v1', 'Ingress', 'web', {}, { spec: backend('http') }),
      object('monitoring.coreos.com/v1', 'PodMonitor', 'web', {}, { spec: monitor }),
    ]);
    site.main('web').readinessProbe = { httpGet: { port: 'http' } };
    const result = site.upgrade(named('web'));
    expect(site.main('web').readinessProbe.httpGet.port).toBe('web');
    expect(portsOf(site)).toEqual([{ name: 'web', port: 80, targetPort: 'web' }]);
    expect(site.get('Ingress/web').spec).toEqual(backend('web'));
    expect(site.get('PodMonitor/web').spec.podMetricsEndpoints).toEqual([{ port: 'web' }]);
    expect(result.held.filter(({ row }) => row === 'ports')).toEqual([]);
  });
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

describe('monitoringGraphs', () => {
  const board = (text) => [configMap('board', { 'a.json': text }, { labels: { grafana_dashboard: '1' } })];
  const panels = (...list) => board(JSON.stringify({ title: 'Shop', panels: list }));
  const panel = (id, title, expr, rest = {}) => ({ id, title, targets: [{ refId: 'A', expr }], ...rest });
  const row = (...list) => ({ id: 9, type: 'row', title: 'More', collapsed: true, panels: list });
  const read = (site) => JSON.parse(site.get('ConfigMap/board').data['a.json']).panels;

  test('panels are added and queries updated, inside rows too', () => {
    const site = new Site(panels(panel(1, 'CPU', 'old'), panel(2, 'Gone', 'old'), row(panel(3, 'Disk', 'old'))));
    site.put(
      ...panels(
        panel(2, 'Gone', 'old'),
        panel(4, 'Mine', 'mine'),
        row(panel(3, 'Disk', 'old'), panel(1, 'CPU', 'old', { unit: '%' })),
      ),
    );
    const result = site.upgrade(
      panels(panel(1, 'CPU', 'new', { unit: 's' }), row(panel(3, 'Disk', 'new'), panel(4, 'Net', 'new'))),
    );
    expect(read(site)).toEqual([
      panel(2, 'Gone', 'old'),
      panel(4, 'Mine', 'mine'),
      row(panel(3, 'Disk', 'new'), panel(1, 'CPU', 'new', { unit: '%' }), panel(10, 'Net', 'new')),
    ]);
    expect(heldIn(result)).toEqual([
      'monitoringGraphs delete ConfigMap/board Gone',
      'monitoringGraphs update ConfigMap/board CPU',
    ]);
  });

  test('a new row arrives with its panels, once each', () => {
    const site = new Site(panels(panel(1, 'CPU', 'a')));
    site.upgrade(panels(row(panel(1, 'CPU', 'a'), panel(2, 'Net', 'a'))));
    expect(read(site)).toEqual([panel(1, 'CPU', 'a'), row(panel(2, 'Net', 'a'))]);
  });

  test('text that is no dashboard is a file', () => {
    const site = new Site(board('{ broken'));
    site.upgrade(board('{ still broken'));
    expect([...site.live.values()]).toEqual(board('{ still broken'));
  });

  test('the accept line survives a title with template braces', () => {
    const site = new Site(panels(panel(1, 'Load of {{ pod }}: "all"', 'a')));
    const result = site.upgrade(panels());
    expect(result.held[0].accept).not.toContain('{{');
    expect(site.upgrade(panels(), { accept: offered(result) }).held).toEqual([]);
  });
});

test.each([
  ['ServiceMonitor', 'endpoints'],
  ['PodMonitor', 'podMetricsEndpoints'],
])('monitoringPoints: endpoints of a %s are added and updated', (kind, list) => {
  const monitor = (...endpoints) =>
    object('monitoring.coreos.com/v1', kind, 'web', {}, { spec: { [list]: endpoints } });
  const site = new Site([monitor({ port: 'a', interval: '1m' }, { port: 'gone' })]);
  const next = [{ port: 'a', path: '/stats', interval: '5s' }, { port: 'b' }, { port: 'b', path: '/more' }];
  expect(heldIn(site.upgrade([monitor(...next)]))).toEqual([`monitoringPoints delete ${kind}/web gone`]);
  expect(site.get(`${kind}/web`)).toEqual(monitor(next[0], { port: 'gone' }, next[1], next[2]));
});

describe('httpRules', () => {
  test("an Ingress gains paths, hosts and certificates, beside the operator's", () => {
    const rule = (host, paths) => ({
      host,
      http: { paths: Object.entries(paths).map(([path, name]) => ({ path, backend: { service: { name } } })) },
    });
    const ingress = (rules, tls?) =>
      object('networking.k8s.io/v1', 'Ingress', 'web', {}, { spec: { rules, ...(tls && { tls }) } });
    const site = new Site([ingress([rule('a', { '/': 'v1' }), rule('old', { '/': 'v1' })])]);
    site.get('Ingress/web').spec.rules.push(rule('mine', { '/': 'v1' }));
    const next = [
      ingress([rule('a', { '/': 'v2' }), rule('a', { '/api': 'v2' }), rule('b', { '/': 'v2' })], [{ hosts: ['b'] }]),
    ];
    const result = site.upgrade(next);
    const kept = [rule('old', { '/': 'v1' }), rule('mine', { '/': 'v1' }), rule('b', { '/': 'v2' })];
    expect(site.get('Ingress/web')).toEqual(
      ingress([rule('a', { '/': 'v1', '/api': 'v2' }), ...kept], [{ hosts: ['b'] }]),
    );
    expect(heldIn(result)).toEqual(['httpRules delete Ingress/web old/', 'httpRules update Ingress/web a/']);
    site.upgrade(next, { accept: offered(result) });
    expect(site.get('Ingress/web').spec.rules).toEqual([rule('a', { '/': 'v2', '/api': 'v2' }), ...kept.slice(1)]);
  });

  test("an HTTPRoute's rules are recognised through its CRD's defaults", () => {
    const route = (hostnames, ...rules) =>
      object('gateway.networking.k8s.io/v1', 'HTTPRoute', 'web', {}, { spec: { hostnames, rules } });
    const [first, api] = [{ backendRefs: [{ name: 'v1' }] }, { matches: [{ path: { value: '/api' } }] }];
    const stored = { ...first, matches: [{ path: { type: 'PathPrefix', value: '/' } }] };
    const site = new Site([route(['a'], first)]);
    site.put(route(['a'], stored));
    site.upgrade([route(['b'], { backendRefs: [{ name: 'v2' }] }, api)]);
    expect(site.get('HTTPRoute/web')).toEqual(route(['a', 'b'], stored, api));
  });
});

describe('labels', () => {
  test('labels and node selectors are only added, but version labels follow', () => {
    const web = (value, more) =>
      workload(
        'web',
        {},
        {
          labels: { tier: value, 'app.kubernetes.io/version': value, ...more },
          podSpec: { nodeSelector: { tier: value, ...more } },
        },
      );
    const site = new Site([web('1', { gone: 'x' })]);
    expect(heldIn(site.upgrade([web('2', { added: 'x' })]))).toEqual([
      'labels delete Deployment/web gone',
      'labels update Deployment/web tier',
    ]);
    const kept = { tier: '1', gone: 'x', added: 'x' };
    expect(site.get('Deployment/web').metadata.labels).toEqual({ ...kept, 'app.kubernetes.io/version': '2' });
    expect(site.pod('web').nodeSelector).toEqual(kept);
  });

  test('selectors stay, with the labels they need, so a Service keeps its pods', () => {
    const app = (version) => {
      const labels = { app: 'web', 'app.kubernetes.io/version': version };
      const web = workload('web', {}, { spec: { selector: { matchLabels: labels } } });
      web.spec.template.metadata.labels = labels;
      return [web, service('web', {}, { selector: labels })];
    };
    const site = new Site(app('1'));
    expect(offered(site.upgrade(app('2')))).toEqual([]);
    expect([...site.live.values()]).toEqual(app('1'));
  });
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

describe('k8sAttributes', () => {
  test('fields are added and updated one by one, never deleted, and replicas stay', () => {
    const tolerations = [{ key: 'gpu', value: '1' }];
    const site = new Site([
      workload(
        'web',
        { resources: { limits: { cpu: 0.5, memory: '1Gi' } } },
        { replicas: 1, podSpec: { hostPID: true, tolerations } },
      ),
    ]);
    site.main('web').resources.limits = { cpu: '500m', memory: '4Gi' };
    site.pod('web').tolerations.push({ key: 'mine' });
    const podSpec = { serviceAccountName: 'web', tolerations: [{ key: 'gpu', value: '2' }] };
    const result = site.upgrade([
      workload('web', { resources: { limits: { cpu: 2, memory: '1Gi' } } }, { replicas: 3, podSpec }),
    ]);
    expect(site.main('web').resources.limits).toEqual({ cpu: 2, memory: '4Gi' });
    expect(site.pod('web')).toMatchObject({
      hostPID: true,
      ...podSpec,
      tolerations: [...podSpec.tolerations, { key: 'mine' }],
    });
    expect(heldIn(result)).toEqual([
      'k8sAttributes delete Deployment/web spec.template.spec.hostPID',
      'k8sAttributes update Deployment/web spec.replicas',
    ]);
    expect(warningsIn(result)).toEqual([]);
  });

  test("a CronJob's pod is found under its job template", () => {
    const cron = (schedule, image, value) => {
      const { template } = workload('tick', { image, env: env({ A: value }) }).spec;
      return object('batch/v1', 'CronJob', 'tick', {}, { spec: { schedule, jobTemplate: { spec: { template } } } });
    };
    const site = new Site([cron('@daily', 'tick:1', '1')]);
    site.upgrade([cron('@hourly', 'tick:2', '2')]);
    expect(site.get('CronJob/tick')).toEqual(cron('@hourly', 'tick:2', '1'));
  });
});
