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
