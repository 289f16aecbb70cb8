import { expect, it } from 'vitest';
import { withoutRepeatedEnv } from '../../../src/render/output/repeated-env.ts';
import { mergeRepeatedKeys } from '../../../src/render/output/repeated-keys.ts';
import { deployment, object, service } from '../../support/objects.ts';

const envOf = (text) =>
  text.split(' ').map((pair) => {
    const [name, value] = pair.split('=');
    return value === '@' ? { name, valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } } : { name, value };
  });

it.each([
  ['A=1 B=2 A=3', 'B=2 A=3'],
  ['A=1 B=$(A) A=2 C=$(A)', 'B=1 A=2 C=$(A)'],
  ['A=1 B=$$(A) A=2', 'B=$$(A) A=2'],
  ['P=$(P):a P=$(P):b P=$(P):c', 'P=$(P):a:b:c'],
  ['A=@ A=2', 'A=2'],
  ['A=@ B=$(A) A=2', 'A_EARLIER_1=@ B=$(A_EARLIER_1) A=2'],
  ['A=$(C) C=1 B=$(A) A=2', 'A_EARLIER_1=$(C) C=1 B=$(A_EARLIER_1) A=2'],
  ['A=$ A=$(A)(B)', 'A_EARLIER_1=$ A=$(A_EARLIER_1)(B)'],
])('the environment %s becomes %s', (given, expected) => {
  expect(withoutRepeatedEnv(envOf(given)).env).toEqual(envOf(expected));
});

it('merges host aliases and sets, with a warning each', () => {
  const hostAliases = [['a'], ['b', 'a']].map((hostnames) => ({ ip: '10.0.0.1', hostnames }));
  const web = deployment('web', { finalizers: ['x/a', 'x/b', 'x/a'], podSpec: { hostAliases } });
  expect(mergeRepeatedKeys(web, [web])).toHaveLength(2);
  expect(web.metadata.finalizers).toEqual(['x/a', 'x/b']);
  expect(web.spec.template.spec.hostAliases).toEqual([{ ip: '10.0.0.1', hostnames: ['a', 'b'] }]);
});

it("gives the number to what used a port's second name", () => {
  const web = deployment('web');
  const udp = { containerPort: 80, protocol: 'UDP' };
  const main = Object.assign(web.spec.template.spec.containers[0], {
    ports: [{ containerPort: 80, name: 'http' }, udp, { containerPort: 80, name: 'admin', protocol: 'TCP' }],
    readinessProbe: { httpGet: { port: 'admin' } },
  });
  const services = ['web', 'other'].map((name) => service(name, {}, { ports: [{ port: 1, targetPort: 'admin' }] }));
  expect(mergeRepeatedKeys(web, [web, ...services]).join()).toContain('loses its second name, admin');
  expect(main.ports).toEqual([{ containerPort: 80, name: 'http', protocol: 'TCP' }, udp]);
  expect(main.readinessProbe.httpGet.port).toBe(80);
  expect(services.map(({ spec }) => spec.ports[0].targetPort)).toEqual([80, 'admin']);
});

it('leaves contradicting items, and lists without keys, as they are', () => {
  const web = deployment('web');
  Object.assign(web.spec.template.spec.containers[0], {
    args: ['-v', '-v'],
    ports: [80, 81].map((hostPort) => ({ containerPort: 80, hostPort })),
    volumeMounts: ['a', 'b'].map((name) => ({ name, mountPath: '/data' })),
  });
  const account = object('v1', 'ServiceAccount', 'a', {}, { imagePullSecrets: [{ name: 'a' }, { name: 'a' }] });
  const before = structuredClone([web, account]);
  expect([web, account].flatMap((each) => mergeRepeatedKeys(each, []))).toEqual([]);
  expect([web, account]).toEqual(before);
});
