// Makes the references in a moved object lead to the preview's copies, and finds those that still lead elsewhere.
import { mapValues } from 'es-toolkit';
import { isMap, type Json, type JsonMap, mapsAt, stringAt } from '../../base/json.ts';
import { formatPath, listLeaves } from '../../objects/field-path.ts';
import { groupKindOf, isSecret, type KubeObject } from '../../objects/object.ts';

export interface Move {
  to: string;
  /** The namespaces that the project's objects have outside a preview. */
  from: ReadonlySet<string>;
  /** Whether an object of this name was moved from that namespace. */
  wasMoved(namespace: string, name: string): boolean;
}

const ACCOUNT_NAME = /^(system:serviceaccounts?:)([^:]+)/;
const NAMESPACE_FIELD = /(namespace(s|names)?|kubernetes\.io\/metadata\.name)$/i;

/** Nelm's annotations that name a namespace, and where the value has it. */
const DEPENDENCY_NAMESPACES: [key: RegExp, namespace: RegExp][] = [
  [/^werf\.io\/(deploy|delete)-dependency-/, /(?<=(?:^|,)\s*namespace\s*=)[^,]+/i],
  [/\.(external-)?dependency\.werf\.io$/, /(?<=^[^:]+:[^:]+:)[^:]+(?=:[^:]+$)/],
  [/\.external-dependency\.werf\.io\/name(space)?$/, /.+/],
];

/** An object waits only for objects of its own preview. Production's would make the wait pass for the wrong reason. */
function withOwnDependencies(object: KubeObject, { to }: Move): KubeObject {
  const { annotations } = object.metadata;
  if (!annotations) return object;
  const moved = mapValues(annotations, (value, key) => {
    const [, namespace] = DEPENDENCY_NAMESPACES.find(([pattern]) => pattern.test(key)) ?? [];
    return namespace && typeof value === 'string' ? value.replace(namespace, to) : value;
  });
  return { ...object, metadata: { ...object.metadata, annotations: moved } };
}

function movedSubject(subject: JsonMap, { from, to }: Move): JsonMap {
  if (from.has(stringAt(subject, 'namespace') ?? '')) return { ...subject, namespace: to };
  const name = stringAt(subject, 'name') ?? '';
  return from.has(ACCOUNT_NAME.exec(name)?.[2] ?? '')
    ? { ...subject, name: name.replace(ACCOUNT_NAME, `$1${to}`) }
    : subject;
}

/** Follows each `{ name, namespace }` that names a moved object, such as a route's backend. */
function followed(value: Json | undefined, move: Move): Json | undefined {
  if (Array.isArray(value)) return value.map((item) => followed(item, move) ?? null);
  if (!isMap(value)) return value;
  const map: JsonMap = Object.fromEntries(Object.entries(value).map(([key, item]) => [key, followed(item, move)]));
  const { name, namespace } = map;
  const isMoved = typeof name === 'string' && typeof namespace === 'string' && move.wasMoved(namespace, name);
  return isMoved ? { ...map, namespace: move.to } : map;
}

export function withMovedReferences(source: KubeObject, move: Move): KubeObject {
  const object = withOwnDependencies(source, move);
  if (groupKindOf(object) === 'RoleBinding.rbac.authorization.k8s.io' && object.subjects)
    return { ...object, subjects: mapsAt(object, 'subjects').map((subject) => movedSubject(subject, move)) };
  return object.spec === undefined ? object : { ...object, spec: followed(object.spec, move) };
}

/** The paths of the fields that still name an old namespace, or a Service's address in one. It never returns a value. */
export function fieldsLeadingOutside(object: KubeObject, { from }: Move): string[] {
  const leadsOutside = (text: string, isNamespaceField: boolean): boolean =>
    (isNamespaceField && from.has(text)) ||
    [...text.matchAll(/\.([a-z0-9-]+)(?<!kubernetes\.default)\.svc\b/g)].some(([, namespace = '']) =>
      from.has(namespace),
    );
  return listLeaves(object).flatMap(({ path, value }) => {
    const isEncoded = isSecret(object) && path[0] === 'data';
    const texts = [value].flat().filter((item) => typeof item === 'string');
    const decoded = isEncoded ? texts.map((text) => Buffer.from(text, 'base64').toString()) : texts;
    const isNamespaceField = NAMESPACE_FIELD.test(String(path.at(-1)));
    return decoded.some((text) => leadsOutside(text, isNamespaceField)) ? [formatPath(path)] : [];
  });
}
