import { describe, expect, test } from 'vitest';
import { object, service } from '../../support/objects.ts';
import { heldIn, offered, Site, warningsIn, workload } from '../site.ts';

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
