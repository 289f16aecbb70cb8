import { expect, test } from 'vitest';
import { refusalOf } from '../../../src/kube/http/refusal.ts';
import { Redactor } from '../../../src/secrets/redaction/redactor.ts';

const SECRET = `hunter2 ${'0123456789 '.repeat(300)}end`;

function shownFor(detail: string): string {
  const redactor = new Redactor();
  redactor.add(SECRET);
  const message = `admission webhook "policy" denied the request: ${detail}`;
  return redactor.text(refusalOf(400, { kind: 'Status', message }, { verb: 'apply', subject: 'Secret a' }).message);
}

test.each([
  ['first', `${SECRET} is weak`],
  ['second', `\n${SECRET} is weak`],
])('a long refusal is not cut inside a secret on its %s line', (_, detail) => {
  expect(shownFor(detail)).not.toContain('hunter2');
});

test('a long refusal keeps its first lines', () => {
  const shown = shownFor(Array.from({ length: 1000 }, (_, rule) => `rule ${rule} failed`).join('\n'));
  expect(shown).toMatch(/rule 0 failed\n[\s\S]*rule \d+ failed\n\(more left out\)$/);
  expect(shown.length).toBeLessThan(2100);
});

test.each([
  [401, 'get', 'Unauthorized', 'unauthorized'],
  [403, 'get', 'no', 'forbidden'],
  [403, 'apply', undefined, 'forbidden'],
  [403, 'apply', 'User "a" cannot patch resource "pods"', 'forbidden'],
  [403, 'apply', 'exceeded quota', 'rejected'],
  [500, 'apply', 'admission webhook "a" denied the request', 'rejected'],
  [404, 'get', 'the server could not find the requested resource', 'unreachable'],
  [409, 'create', 'already exists', 'conflict'],
  [409, 'create', 'Operation cannot be fulfilled on resourcequotas "a"', 'unreachable'],
  [413, 'apply', undefined, 'rejected'],
  [422, 'apply', 'invalid', 'rejected'],
  [429, 'get', 'slow down', 'unreachable'],
  [500, 'apply', 'failed calling webhook "a"', 'webhook-down'],
  [500, 'apply', 'failed to create typed patch object', 'rejected'],
  [500, 'apply', 'etcdserver: leader changed', 'unreachable'],
  [502, 'get', undefined, 'unreachable'],
])('classifies %i for %s with the message %j as %s', (status, verb, message, failure) => {
  const body = message === undefined ? undefined : { kind: 'Status', message };
  expect(refusalOf(status, body, { verb, subject: 'Pod a', name: 'a' }).failure).toBe(failure);
});
