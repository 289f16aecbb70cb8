// The annotations by which a source describes its components.
import { TazunaError } from '../../base/errors.ts';
import { stringAt } from '../../base/json.ts';
import { suggestion } from '../../base/nearest.ts';
import type { UpgradeRow } from '../../contract/upgrade-policy.ts';
import { ANNOTATION_PREFIX, describeObject, groupKindOf, isSecret, type KubeObject } from '../../objects/object.ts';
import { displayName } from './generations.ts';

const ANNOTATIONS = ['component', 'attribute', 'connects-to', 'port-alias'] as const;
type Annotation = (typeof ANNOTATIONS)[number];

const ANY_OBJECT = new Map<string, UpgradeRow>([
  ['plugin', 'appPlugins'],
  ['k8s-resource', 'k8sResources'],
]);
const DATA_OBJECT = new Map<string, UpgradeRow>([
  ...ANY_OBJECT,
  ['config-group', 'configGroups'],
  ['config-file', 'configFiles'],
  ['connection-info', 'connectionInfo'],
  ['monitoring-graph', 'monitoringGraphs'],
]);

export const CONNECTS_TO = `${ANNOTATION_PREFIX}connects-to`;

export function annotationOf(object: KubeObject, name: Annotation): string | undefined {
  return stringAt(object.metadata, 'annotations', ANNOTATION_PREFIX + name)?.trim() || undefined;
}

/** The distinct entries of an annotation that is a comma-separated list. */
export function annotationList(object: KubeObject, name: Annotation): string[] {
  const entries = annotationOf(object, name)?.split(/\s*,\s*/) ?? [];
  return [...new Set(entries.filter(Boolean))];
}

/** Whether a label or annotation says whose object this is. */
export function isOwnershipKey(key: string): boolean {
  if (key.startsWith(ANNOTATION_PREFIX)) return !ANNOTATIONS.some((name) => key === ANNOTATION_PREFIX + name);
  return key.startsWith('meta.helm.sh/') || key === 'app.kubernetes.io/managed-by';
}

export function holdsData(object: KubeObject): boolean {
  return isSecret(object) || groupKindOf(object) === 'ConfigMap';
}

function invalidAnnotation(object: KubeObject, name: Annotation, value: string, remedy: string): TazunaError {
  const where = displayName(describeObject(object));
  return new TazunaError('plan', `${where}: ${ANNOTATION_PREFIX}${name} cannot be "${value}".`, { remedy });
}

/** The rule that the object's `attribute` annotation names. */
export function annotatedRow(object: KubeObject): UpgradeRow | undefined {
  const attribute = annotationOf(object, 'attribute');
  if (attribute === undefined) return undefined;
  const rows = holdsData(object) ? DATA_OBJECT : ANY_OBJECT;
  if (rows.has(attribute)) return rows.get(attribute);
  const remedy = `Use one of: ${[...rows.keys()].join(', ')}.${suggestion(attribute, rows.keys())}`;
  throw invalidAnnotation(object, 'attribute', attribute, remedy);
}

/** The aliases of the `port-alias` annotation, by port number. */
export function portAliases(object: KubeObject): Map<number, string> {
  return new Map(
    annotationList(object, 'port-alias').map((entry) => {
      const [, port, alias] = /^(\d+)\s*=\s*([A-Za-z_][\w-]*)$/.exec(entry) ?? [];
      if (alias) return [Number(port), alias];
      const remedy = 'Write PORT=ALIAS, such as "3306=mysql", with commas between.';
      throw invalidAnnotation(object, 'port-alias', entry, remedy);
    }),
  );
}
