// The annotations by which a source describes its components.
import { TazunaError } from '../../base/errors.ts';
import { stringAt } from '../../base/json.ts';
import { suggestion } from '../../base/nearest.ts';
import type { UpgradeRow } from '../../contract/upgrade-policy.ts';
import { ANNOTATION_PREFIX, describeObject, groupKindOf, isSecret, type KubeObject } from '../../objects/object.ts';
import { displayName } from './generations.ts';

const MARKS = ['component', 'attribute', 'connects-to', 'port-alias'] as const;
type Mark = (typeof MARKS)[number];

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

export function markOf(object: KubeObject, mark: Mark): string | undefined {
  return stringAt(object.metadata, 'annotations', ANNOTATION_PREFIX + mark)?.trim() || undefined;
}

/** The entries of a mark that is a comma-separated list. */
export function markList(object: KubeObject, mark: Mark): string[] {
  return [
    ...new Set(
      markOf(object, mark)
        ?.split(/\s*,\s*/)
        .filter(Boolean),
    ),
  ];
}

/** Whether a label or annotation says whose object this is. */
export function isOwnershipKey(key: string): boolean {
  if (key.startsWith(ANNOTATION_PREFIX)) return !MARKS.some((mark) => key === ANNOTATION_PREFIX + mark);
  return key.startsWith('meta.helm.sh/') || key === 'app.kubernetes.io/managed-by';
}

export function holdsData(object: KubeObject): boolean {
  return isSecret(object) || groupKindOf(object) === 'ConfigMap';
}

function invalidMark(object: KubeObject, mark: Mark, value: string, remedy: string): TazunaError {
  const where = displayName(describeObject(object));
  return new TazunaError('plan', `${where}: ${ANNOTATION_PREFIX}${mark} cannot be "${value}".`, { remedy });
}

/** The row that the object's `attribute` mark puts it under. */
export function markedRow(object: KubeObject): UpgradeRow | undefined {
  const attribute = markOf(object, 'attribute');
  if (attribute === undefined) return undefined;
  const rows = holdsData(object) ? DATA_OBJECT : ANY_OBJECT;
  if (rows.has(attribute)) return rows.get(attribute);
  const remedy = `Use one of: ${[...rows.keys()].join(', ')}.${suggestion(attribute, rows.keys())}`;
  throw invalidMark(object, 'attribute', attribute, remedy);
}

/** By port number. */
export function portAliases(object: KubeObject): Map<number, string> {
  return new Map(
    markList(object, 'port-alias').map((entry) => {
      const [, port, alias] = /^(\d+)\s*=\s*([A-Za-z_][\w-]*)$/.exec(entry) ?? [];
      if (alias) return [Number(port), alias];
      throw invalidMark(object, 'port-alias', entry, 'Write PORT=ALIAS, such as "3306=mysql", with commas between.');
    }),
  );
}
