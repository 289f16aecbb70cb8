// Finds the fields whose live value a controller has filled in, and that an apply must therefore leave alone.

import { jsonEqual, mapAt, mapsAt } from '../../../base/json.ts';
import { type FieldPath, formatPath, listLeaves, valueAt } from '../../../objects/field-path.ts';
import { managersOf, ownedPart } from '../../../objects/managed-fields.ts';
import { groupKindOf, isSecret, type KubeObject } from '../../../objects/object.ts';
import { predecessorsOf } from '../../../objects/ownership.ts';
import { couldBeStoredAs, uniquePaths } from './comparison.ts';

export interface FilledFieldsInput {
  source: KubeObject;
  live: KubeObject;
  manager: string;
  /** The object in the last successful revision and in each attempt since. */
  earlier: (KubeObject | undefined)[];
  /** The formatted paths at which our last write copied the live value. */
  wasKept: string[];
}

/** The field managers of tools that people edit with. A web console's is named after the browser or its HTTP library. */
const EDITING_TOOLS =
  /^(kubectl.*|oc|k9s|(free|open)?lens|headlamp|dashboard|rancher|argocd-server|mozilla|node-fetch|curl|terraform|before-first-apply)(\.exe)?$/i;

const CA_INJECTION = [
  'cert-manager.io/inject-ca-from',
  'cert-manager.io/inject-ca-from-secret',
  'cert-manager.io/inject-apiserver-ca',
  'service.beta.openshift.io/inject-cabundle',
  'service.alpha.openshift.io/inject-cabundle',
];
const ROLLOUT_HASH = 'rollouts-pod-template-hash';
export const SELECTOR: FieldPath = ['spec', 'selector'];

function isMarked({ metadata }: KubeObject, keys: string[]): boolean {
  const marks = { ...metadata.labels, ...metadata.annotations };
  return keys.some((key) => marks[key] && marks[key] !== 'false');
}

function injected(source: KubeObject, paths: FieldPath[]): FieldPath[] {
  return isMarked(source, CA_INJECTION) ? paths : [];
}

function webhookBundles(source: KubeObject): FieldPath[] {
  const pathOf = (value: string): FieldPath => ['webhooks', { key: 'name', value }, 'clientConfig', 'caBundle'];
  const paths = mapsAt(source, 'webhooks').map(({ name }) => pathOf(String(name)));
  return injected(source, paths);
}

/** By kind, the fields that a source hands to a controller, whatever value it gives them itself. */
const HANDED_OVER: Record<string, (source: KubeObject) => FieldPath[]> = {
  'ValidatingWebhookConfiguration.admissionregistration.k8s.io': webhookBundles,
  'MutatingWebhookConfiguration.admissionregistration.k8s.io': webhookBundles,
  'CustomResourceDefinition.apiextensions.k8s.io': (source) =>
    injected(source, [['spec', 'conversion', 'webhook', 'clientConfig', 'caBundle']]),
  'APIService.apiregistration.k8s.io': (source) => injected(source, [['spec', 'caBundle']]),
  ConfigMap: (source) => [
    ...injected(source, [['data', 'service-ca.crt']]),
    ...(isMarked(source, ['config.openshift.io/inject-trusted-cabundle']) ? [['data', 'ca-bundle.crt']] : []),
  ],
  Secret: (source) =>
    source.type === 'kubernetes.io/service-account-token' ? ['ca.crt', 'namespace'].map((key) => ['data', key]) : [],
};

/** Empty text, an empty list or map, or base64 for white space, such as the `Cg==` that Kubebuilder writes. */
function isPlaceholder(object: KubeObject, path: FieldPath): boolean {
  const value = valueAt(object, path) ?? '';
  if (typeof value !== 'string') return typeof value === 'object' && Object.keys(value).length === 0;
  const isBase64 = path.at(-1) === 'caBundle' || path[0] === (isSecret(object) ? 'data' : 'binaryData');
  return (isBase64 ? Buffer.from(value, 'base64').toString('latin1') : value).trim() === '';
}

/** The other managers that own the value at `path` as a whole. An apply takes nothing from one that owns only items. */
function wholeOwnersOf(live: KubeObject, path: FieldPath, manager: string): string[] {
  const inside = [...path, ''];
  return managersOf(live)
    .filter((entry) => entry.manager !== manager && entry.subresource !== 'status')
    .filter(({ fields }) => ownedPart(fields, live, inside) !== undefined)
    .map((entry) => entry.manager);
}

/** Whether the live value at `path` came from a controller, and not from a person or a deploy tool. */
export function isSetByController({ live, manager, wasKept }: FilledFieldsInput, path: FieldPath): boolean {
  const owners = wholeOwnersOf(live, path, manager);
  // Changing one part of an atomic list or map makes all of it ours, so rely on what our last write kept.
  if (owners.length === 0) return wasKept.includes(formatPath(path));
  const deployTools = predecessorsOf(live, manager).names;
  return owners.some((name) => !EDITING_TOOLS.test(name) && !deployTools.includes(name));
}

function filledPlaceholders(input: FilledFieldsInput): FieldPath[] {
  const { source, live, earlier } = input;
  const cameFromSource = (path: FieldPath): boolean =>
    earlier.some(
      (object) => object && !isPlaceholder(object, path) && couldBeStoredAs(valueAt(object, path), valueAt(live, path)),
    );
  return listLeaves(source)
    .map(({ path }) => path)
    .filter((path) => path[0] !== 'status' && isPlaceholder(source, path) && !isPlaceholder(live, path))
    .filter((path) => isSetByController(input, path) && !cameFromSource(path));
}

/** Argo Rollouts adds a key to a Service's selector. The selector is one value, so an apply would remove that key. */
function rolloutSelector({ source, live, earlier }: FilledFieldsInput): FieldPath[] {
  const { [ROLLOUT_HASH]: hash, ...others } = mapAt(live, 'spec', 'selector');
  const wanted = mapAt(source, 'spec', 'selector');
  if (groupKindOf(source) !== 'Service' || !hash || ROLLOUT_HASH in wanted || isPlaceholder(source, SELECTOR))
    return [];
  const isUnchanged = [others, valueAt(earlier[0], SELECTOR)].every((selector) => jsonEqual(selector, wanted));
  return [isUnchanged ? SELECTOR : [...SELECTOR, ROLLOUT_HASH]];
}

/** The controller replaces the rules of an aggregated role at once, whoever wrote them. */
function aggregatedRules({ source }: FilledFieldsInput): FieldPath[] {
  const isAggregated = groupKindOf(source) === 'ClusterRole.rbac.authorization.k8s.io' && source.aggregationRule;
  return isAggregated && source.rules ? [['rules']] : [];
}

export function filledPaths(input: FilledFieldsInput): FieldPath[] {
  const { source, live } = input;
  const handedOver = (HANDED_OVER[groupKindOf(source)]?.(source) ?? []).filter(
    (path) => valueAt(source, path) !== undefined && !isPlaceholder(live, path) && isSetByController(input, path),
  );
  return uniquePaths([
    ...filledPlaceholders(input),
    ...handedOver,
    ...aggregatedRules(input),
    ...rolloutSelector(input),
  ]);
}
