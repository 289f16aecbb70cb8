import { expect, it } from 'vitest';
import { compileCondition } from '../../src/config/condition.ts';

const object = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'API', labels: { constructor: 'matches(', app: 'web' } },
  spec: { paused: false, ratio: 0.5, big: 9007199254740993n, ports: [{ port: 80 }, { port: 443 }] },
  status: { readyReplicas: 3, conditions: [{ type: 'Available', status: 'True' }] },
};

it.each([
  ['object.status.readyReplicas / 2 == 1 && object.status.readyReplicas + 1 == 4', true],
  ['type(object.spec.ports[0].port) == int && object.spec.ratio < 1.0', true],
  ['object.spec.big == 9007199254740993', true],
  ['object.status.conditions.exists(c, c.type == "Available" && c.status == "True")', true],
  ['object.spec.ports.all(p, p.port in [80, 443]) && size(object.spec.ports) == 2', true],
  ['has(object.status.replicas) && object.status.replicas > 0', false],
  ['has(object.status.readyReplicas) && "app" in object.metadata.labels', true],
  ['object.metadata.name.matches("(?i)^ap") && matches(object.kind, r"\\pL+")', true],
  ['object.metadata.labels["constructor"] == "matches("', true],
  ['object.spec.paused', false],
])('%s is %s', (cel, expected) => {
  expect(compileCondition(cel)(object)).toBe(expected);
});

it.each(['object.a ==', 'status.ready', '1 + 1', '"a".nosuch()'])('refuses to compile %s', (cel) => {
  expect(() => compileCondition(cel)).toThrow(/^the condition is not valid: [^\n]+$/);
});

it('throws for a missing key, and for a result that is not boolean', () => {
  expect(() => compileCondition('object.status.replicas == 1')(object)).toThrow('replicas');
  expect(() => compileCondition('object.kind')(object)).toThrow('neither true nor false');
});
