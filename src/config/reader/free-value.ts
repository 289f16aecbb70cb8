import type { Json } from '../../base/json.ts';
import { resolvePlainScalar } from '../../base/yaml/scalar.ts';
import type { Findings } from './findings.ts';
import type { YamlNode } from './yaml-tree.ts';

/** Data without a schema, such as a chart's values, typed as Helm would read it from a values file. */
export function freeValue(node: YamlNode, findings: Findings): Json {
  if (node.kind === 'list') return node.items.map((item) => freeValue(item, findings));
  if (node.kind === 'map') {
    return Object.fromEntries(node.entries.map(({ key, value }) => [key, freeValue(value, findings)]));
  }
  const value = node.plain ? resolvePlainScalar(node.text) : node.text;
  if (typeof value !== 'number') return value;
  if (!Number.isFinite(value)) findings.error(node.place, `${node.text} is not a number in JSON`, 'Put it in quotes.');
  else if (/^\d+\.\d+0$/.test(node.text)) {
    findings.warn(node.place, `${node.text} is read as the number ${value}`, 'If it is a version, put it in quotes.');
  }
  return value;
}
