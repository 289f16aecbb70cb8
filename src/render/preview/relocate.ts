// Moves what a run has rendered into a preview's namespace, whichever manifest type rendered it.
import { enumerate } from '../../base/enumerate.ts';
import type { Problem } from '../../base/errors.ts';
import { groupBy } from '../../base/group-by.ts';
import { jsonEqual } from '../../base/json.ts';
import type { Manifest } from '../../config/manifest.ts';
import { typeInfoOf } from '../../config/manifest-types.ts';
import { enumerateObjects, problem, refuseIfAny } from '../../contract/notes.ts';
import type { Discovery } from '../../kube/cluster.ts';
import { isUsuallyClusterScoped, typesDefinedBy } from '../../objects/defined-types.ts';
import { describeObject, groupKindOf, isNamespace, type KubeObject, objectId, refOf } from '../../objects/object.ts';
import type { Rendered, RenderedObject } from '../../objects/rendered.ts';
import { withoutExclusiveFields } from './exclusive-fields.ts';
import { fieldsLeadingOutside, type Move, withMovedReferences } from './references.ts';

export interface Destination {
  namespace: string;
  /** Every manifest of the project, also those that the run does not render. */
  manifests: Pick<Manifest, 'source'>[];
  /** Absent without a cluster. */
  discovery?: Pick<Discovery, 'find'>;
}

type Fate = 'moved' | 'cluster-scoped' | 'undefined-kind';

interface Relocation extends Move {
  fateOf(object: KubeObject): Fate;
}

function oldNamespaceOf({ object, defaultNamespace }: RenderedObject): string {
  return object.metadata.namespace || defaultNamespace || '';
}

function relocationOf(renders: Rendered[], { namespace: to, manifests, discovery }: Destination): Relocation {
  const all = renders.flatMap(({ objects }) => objects);
  const defined = new Map(all.flatMap(({ object }) => typesDefinedBy(object)).map((type) => [groupKindOf(type), type]));
  const fateOf = (object: KubeObject): Fate => {
    const [served, own] = [discovery?.find(object), defined.get(groupKindOf(object))];
    if (!((served ?? own)?.namespaced ?? !isUsuallyClusterScoped(object))) return 'cluster-scoped';
    return discovery && !served && own ? 'undefined-kind' : 'moved';
  };
  const moved = all.filter(({ object }) => fateOf(object) === 'moved');
  const declared = [
    ...manifests.flatMap(({ source }) => typeInfoOf(source).defaultNamespace(source) ?? []),
    ...renders.flatMap(({ declaredNamespaces = [] }) => declaredNamespaces),
  ];
  const rendered = all.flatMap(({ object }) => (isNamespace(object) ? object.metadata.name : []));
  const from = new Set([...moved.map(oldNamespaceOf), ...declared, ...rendered].filter((name) => name && name !== to));
  const names = new Set(moved.map((each) => `${oldNamespaceOf(each)}/${each.object.metadata.name}`));
  // A chart was told the new namespace, so its objects no longer show the old one.
  const wasMoved = (namespace: string, name: string): boolean =>
    from.has(namespace) && (names.has(`${namespace}/${name}`) || names.has(`${to}/${name}`));
  return { to, from, wasMoved, fateOf };
}

function moveObject(source: KubeObject, move: Move): { object: KubeObject; warnings: string[] } {
  const placed = { ...source, metadata: { ...source.metadata, namespace: move.to } };
  const { object, removed } = withoutExclusiveFields(withMovedReferences(placed, move));
  const outside = fieldsLeadingOutside(object, move);
  const name = describeObject(object);
  const warnings = [
    removed.length > 0 && `${name}: a preview leaves out ${enumerate(removed)}, which only one copy can have.`,
    outside.length > 0 &&
      `${name} still names a namespace outside the preview, in ${enumerate(outside)}. The preview may use what runs there.`,
  ];
  return { object, warnings: warnings.filter((warning) => warning !== false) };
}

function leftOutWarnings({ objects, syncHooks = [], stdout }: Rendered, { fateOf }: Relocation): string[] {
  const listed = (fate: Fate): string =>
    enumerateObjects(
      objects.flatMap(({ object }) => (fateOf(object) === fate ? { ...refOf(object), namespace: undefined } : [])),
    );
  const [clusterScoped, undefinedKinds] = [listed('cluster-scoped'), listed('undefined-kind')];
  const hooked = enumerate([...new Set(syncHooks.map(({ release }) => release))]);
  return [
    clusterScoped && `A preview leaves out cluster-scoped objects: ${clusterScoped}.`,
    undefinedKinds && `A preview installs no CRD, so it leaves out objects that need a new one: ${undefinedKinds}.`,
    hooked && `A preview runs no sync hook. These releases have some: ${hooked}.`,
    stdout ? "A preview does not print a GenesisSecret's stdout output." : '',
  ].filter(Boolean);
}

function moveObjects(objects: RenderedObject[], relocation: Relocation): Pick<Rendered, 'objects' | 'warnings'> {
  const moved = objects
    .filter(({ object }) => relocation.fateOf(object) === 'moved')
    .map((item) => ({ item, ...moveObject(item.object, relocation) }));
  return {
    objects: moved.map(({ item, object }) => ({ ...item, object })),
    warnings: moved.flatMap(({ warnings }) => warnings),
  };
}

function moveRender(rendered: Rendered, relocation: Relocation): Rendered {
  const { again, withValues } = rendered;
  const { objects, warnings } = moveObjects(rendered.objects, relocation);
  return {
    ...rendered,
    objects,
    warnings: [...rendered.warnings, ...leftOutWarnings(rendered, relocation), ...warnings],
    createNamespaces: [],
    syncHooks: undefined,
    stdout: undefined,
    again: again && (async (): Promise<RenderedObject[]> => moveObjects(await again(), relocation).objects),
    withValues: withValues && (async (values): Promise<Rendered> => moveRender(await withValues(values), relocation)),
  };
}

const RENAME = 'Rename one of them, or leave it out of previews with {{ if not .Preview }} in tazuna.yaml.';

/** Different objects whose names were told apart only by their namespaces. */
function objectCollisions(renders: [{ name: string }, Rendered][], relocation: Relocation): Problem[] {
  const entries = renders.flatMap(([{ name: manifest }, { objects }]) =>
    objects
      .filter(({ object }) => relocation.fateOf(object) === 'moved')
      .map((item) => ({ manifest, from: oldNamespaceOf(item), object: moveObject(item.object, relocation).object })),
  );
  return [...groupBy(entries, ({ object }) => objectId(object)).values()].flatMap(([first, ...others]) => {
    const other = others.find(({ from, object }) => from !== first?.from && !jsonEqual(object, first?.object));
    if (!first || !other) return [];
    const origins = `namespace ${other.from || '(none)'}, and manifest ${first.manifest} another in ${first.from || '(none)'}`;
    const { kind, metadata } = other.object;
    return problem(other.manifest, `it has ${kind} ${metadata.name} in ${origins}. A preview has room for one`, RENAME);
  });
}

function releaseCollisions(renders: [{ name: string }, Rendered][]): Problem[] {
  const entries = renders.flatMap(([{ name: manifest }, { chart, releases = [] }]) =>
    (chart ? [chart] : releases).map(({ name }) => ({ manifest, name })),
  );
  return [...groupBy(entries, ({ name }) => name)].flatMap(([name, [, second]]) =>
    second ? problem(second.manifest, `two releases are named ${name}, and a preview has room for one`, RENAME) : [],
  );
}

/** Throws if two objects or releases would become one. */
export function relocate<Key extends { name: string }>(
  renders: ReadonlyMap<Key, Rendered>,
  destination: Destination,
): Map<Key, Rendered> {
  const relocation = relocationOf([...renders.values()], destination);
  refuseIfAny([...releaseCollisions([...renders]), ...objectCollisions([...renders], relocation)]);
  return new Map([...renders].map(([manifest, rendered]) => [manifest, moveRender(rendered, relocation)]));
}
