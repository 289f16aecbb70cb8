import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { checkProject } from '../../src/config/check.ts';
import { folderWith, inspect } from './folder.ts';

const described = (text) => `manifests: [{name: a, type: yaml, path: ., description: "${text}"}]`;

describe('vars', () => {
  it.each([
    [undefined, 'api.us'],
    ['prod', 'api.eu'],
  ])('reach includes and other vars, and the environment wins (%s)', async (environment, host) => {
    const text = `spec:
  vars:
    host: api.{{ .Vars.region }}
    region: us
  environments: {prod: {vars: {region: eu}}}
  manifests: [{includes: [{path: more.yaml}]}]`;
    const more = { 'more.yaml': `spec:\n  ${described('{{ .Vars.host }}')}` };
    const { project, found } = await inspect(text, { environment }, more);
    expect(found).toEqual([]);
    expect(project?.manifests[0].description).toBe(host);
  });

  it.each(['1.10', '010', 'no', '1e3', '2024-01-01'])('keep the spelling of %s', async (value) => {
    const { project } = await inspect(`spec:\r\n  vars: {v: ${value}}\r\n  ${described('{{ .Vars.v }}')}\r\n`);
    expect(project?.manifests[0].description).toBe(value);
  });

  it("warn where a chart's values would lose the spelling", async () => {
    const { found } = await inspect(`spec:
  vars: {country: no, n: 3}
  manifests:
    - {name: a, type: helm, path: ., helm: {values: {a: {{ .Vars.country }}, b: {{ .Vars.n }}, c: "{{ .Vars.country }}"}}}`);
    expect(found).toEqual([expect.stringContaining('prints no, which is read as false')]);
  });

  it.each([
    ['{region: eu}', '.Vars.regoin', /yaml:3:\d+ template: there is no var "regoin".*Did you mean "region"/],
    ['{}', '.Vars.constructor', /no var "constructor"/],
    ['{}', '.Vars', /needs a name/],
    ['{a: "{{ .Vars.b }}"}', '.Vars.a', /yaml:2:\d+ template: there is no var "b"/],
    ['{a: "{{ .Vars.a }}"}', '.Vars.a', /yaml:2:\d+ .*reads itself/],
    ['{a: "x{{ .Vars.a }}"}', '.Vars.a', /in a circle/],
    ['{a: [1]}', '1', /must be a single value/],
    ['{a: }', '1', /"a" has no value/],
    ['{my-var: 1}', '1', /cannot be "my-var"/],
    ['{a: [}', '.Vars.a', /invalid YAML/],
  ])('%s read by %s is an error', async (vars, action, expected) => {
    const { project, found } = await inspect(`spec:\n  vars: ${vars}\n  ${described(`{{ ${action} }}`)}`);
    expect(project).toBeUndefined();
    expect(found.join('\n')).toMatch(expected);
  });

  it('are checked for each environment when only environments set them', async () => {
    const check = (dev) => {
      const text = `spec:\n  environments: {prod: {vars: {a: 1}}, dev: ${dev}}\n  ${described('{{ .Vars.a }}')}`;
      return checkProject(join(folderWith({ 'tazuna.yaml': text, 'a.yaml': '' }), 'tazuna.yaml'), undefined, {
        tags: [],
        only: [],
      });
    };
    expect(await check('{vars: {a: 2}}')).toMatchObject({ ok: true });
    expect((await check('{}')).problems).toMatchObject([{ message: expect.stringContaining('"a" (in dev)') }]);
  });
});
