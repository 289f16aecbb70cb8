import { expect, it } from 'vitest';
import { runTool, ToolFailure } from '../../../src/base/system/process.ts';
import { rendererFailure } from '../../../src/render/tool/quoted-input.ts';
import { checkout } from '../../support/charts.ts';

const secretWith = (value) => `apiVersion: v1\nkind: Secret\nmetadata: { name: a }\nstringData:\n  a: ${value}\n`;
const resource = (value) => ({ 'kustomization.yaml': 'resources: [a.yaml]', 'a.yaml': secretWith(value) });
const generator = (fields) => ({ 'kustomization.yaml': `secretGenerator: [{ name: a, ${fields} }]` });
const chart = (files) => ({ 'Chart.yaml': 'apiVersion: v2\nname: a\nversion: 1.0.0', ...files });

it.each([
  ['kustomize', 'unknown anchor', resource('*hunter2')],
  ['kustomize', 'invalid map key', resource('{{hunter2}}')],
  ['kustomize', 'cannot decode', resource('!!int hunter2')],
  ['kustomize', 'expected key=value', generator('literals: [hunter2, "b=hunter2\\nhunter2"]')],
  ['kustomize', 'invalid utf8', { ...generator('envs: [a.env]'), 'a.env': Buffer.from('a=hunter2\xff', 'latin1') }],
  [
    'kustomize',
    'unable to parse',
    { 'kustomization.yaml': 'patches: [{ patch: "stringData:\\n  a: hunter2", target: { name: a } }]' },
  ],
  [
    'kustomize',
    'PatchStrategicMergeTransformer',
    { 'kustomization.yaml': 'patchesStrategicMerge: ["stringData:\\n  a: hunter2"]' },
  ],
  ['helm', 'unknown anchor', chart({ 'templates/a.yaml': secretWith('*hunter2') })],
  ['helm', 'invalid map key', chart({ 'values.yaml': 'a: {{hunter2}}' })],
])('keeps the cause, and drops the value, where %s says "%s"', async (tool, cause, files) => {
  const { env, signal, directory } = checkout(files).context;
  const args = [tool === 'helm' ? 'template' : 'build', '.'];
  const failure = await runTool(tool, args, { env, signal, cwd: directory }).catch(rendererFailure);

  expect(failure.stderr).toContain('hunter2');
  expect(failure.message).toContain(cause);
  expect(failure.message).not.toMatch(/hunter2|104 117/);
});

it.each([
  ['Error: bad template\n\nUse --debug flag to render out invalid YAML\n', 'Error: bad template'],
  ['at index 1. Started seeing this since Helmfile v1? Add the .gotmpl file extension: yaml', 'at index 1: yaml'],
])("drops a tool's advice that does not apply here: %j", (stderr, shown) => {
  expect(rendererFailure(new ToolFailure('render', 'it failed', stderr)).message).toBe(`it failed:\n${shown}`);
});
