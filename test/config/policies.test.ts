import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, inspect } from './folder.ts';

test.each([
  ['expression: object.spec.(', /^error tazuna.yaml:5:19 the expression is not valid/],
  ['expression: objet.kind == "Pod"', /^error tazuna.yaml:5:19 .*objet/],
  ['expression: size(manifest)', /^error tazuna.yaml:5:19 .*its type is int/],
  ['expression: true) || (true', /^error tazuna.yaml:5:19 the expression is not valid/],
  ['expression: "true"\n      mach: {}', /^error tazuna.yaml:6:7 unknown key "mach". Did you mean "match"/],
  ['expression: "true"\n      match: { kinds: [pod] }', /^error tazuna.yaml:6:\d+ .*"pod"/],
  ['expression: "true"\n      match: { actions: [] }', /^error tazuna.yaml:6:\d+ "actions" lists nothing/],
  ['expression: "true"\n      match: { environments: [prd] }', /^warning tazuna.yaml:6:\d+ .*matches no entry/],
  ['expression: "true"\n    - { name: p, expression: "true" }', /^error tazuna.yaml:6:\d+ another policy is named/],
  ['expression: "1"\n      match: { environments: [prod] }', /^error tazuna.yaml:5:19 .*its type is int/],
])('check reports %j', async (lines, expected) => {
  const { found } = await inspect(`spec:\n  environments: { prod: {} }\n  policies:\n    - name: p\n      ${lines}\n`);
  expect(found[0]).toMatch(expected);
});

const policy = '{ name: p, expression: "true" }';
const withFile = (text?: string) =>
  inspect(`spec: { policies: [${policy}] }`, {
    policyFiles: [join(folderWith(text === undefined ? {} : { 'central.yaml': text }), 'central.yaml')],
  });

test.each([`policies: [${policy}]`, `kind: Tazuna\nspec: { policies: [${policy}] }`, `---\n- ${policy}\r\n---\n`])(
  "the policy file %j adds to the project's policies, even under the same name",
  async (text) => {
    const { found, project } = await withFile(text);
    expect([found, project?.policies.map(({ name }) => name)]).toEqual([[], ['p', 'p']]);
  },
);

test.each([
  [undefined, 'does not exist'],
  ['', 'has no policies'],
  ['# soon\n', 'has no policies'],
  ['policies: []', 'has no policies'],
  ['404: Not Found', 'has no policies'],
  ['Not Found', 'must be a map'],
  ['policies: [', 'invalid YAML'],
  ['policies:\n  - name: p\n    expression: 1 +', ':3:17 the expression is not valid'],
  [`policies: [${policy}]\n---\npolicies: [${policy}]`, 'only the first YAML document'],
  [`policies: [${policy}]\npolicies: [${policy}]`, 'set twice'],
])('the policy file %j is an error', async (text, expected) => {
  const { found, project } = await withFile(text);
  expect(project).toBeUndefined();
  expect(found.filter((one) => one.startsWith('error central.yaml')).join()).toContain(expected);
});
