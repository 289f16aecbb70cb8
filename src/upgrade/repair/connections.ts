// Component dependencies, and the variables through which a dependant reaches its providers.
import { TazunaError } from '../../base/errors.ts';
import { dig, type JsonMap, jsonEqual, mapAt, mapsAt, stringAt } from '../../base/json.ts';
import { formatPath } from '../../objects/field-path.ts';
import { ANNOTATION_PREFIX, describeObject, isSecret } from '../../objects/object.ts';
import { CONNECTS_TO, markList, portAliases } from '../classify/marks.ts';
import type { Draft, Scene } from '../merge-state.ts';
import { refereeFor } from '../rules/evaluator.ts';
import { mainContainer } from '../split/containers.ts';
import { admitUnits, mergeUnits } from '../units/merge-units.ts';
import { byFields, fieldUnit, listUnits, pruneEmpty, type Unit } from '../units/unit.ts';
import { isSpareName, portNumber } from './port-names.ts';

const MESH_HOST = '127.0.0.1';

function edgeUnits(holder: JsonMap): Unit[] {
  return listUnits(holder, ['to'], {
    identify: String,
    describe: (far) => ({ row: 'componentDependencies', far: String(far) }),
  });
}

/** Merges the workload's `connects-to` list. Entries that only the cluster has are the operator's. */
export function mergeEdges(draft: Draft, scene: Scene): void {
  const { source, target, live, memory, component = '' } = draft;
  if (!source) return;
  const configured = Object.entries(scene.policy.components).find(([name]) => name === component)?.[1].connectsTo;
  const declared = new Set([...markList(source, 'connects-to'), ...(configured ?? [])]);
  const wanted = { to: [...declared].filter((far) => far !== component) };
  const before = markList(target, 'connects-to');
  const merged = live ? { to: [...before] } : wanted;
  const referee = refereeFor(scene, draft);
  memory.edges = live
    ? mergeUnits(merged, edgeUnits(wanted), edgeUnits(merged), memory.edges ?? [], referee)
    : admitUnits(merged, edgeUnits(merged), referee);

  const after = merged.to ?? [];
  if (jsonEqual(after, before)) return;
  const path = ['metadata', 'annotations', CONNECTS_TO];
  if (after.length > 0)
    target.metadata.annotations = { ...target.metadata.annotations, [CONNECTS_TO]: after.join(',') };
  else fieldUnit(target, path, { row: 'componentDependencies' })[0]?.replace(undefined);
}

function variableStem(alias: string): string {
  return alias.toUpperCase().replaceAll(/\W/g, '_').replace(/^\d/, '_$&');
}

/** A Service that can be dialled goes before a headless one, and a retained one before its replacement. */
function byPrecedence(a: Draft, b: Draft): number {
  const rank = ({ target, source }: Draft): number =>
    (dig(target, 'spec', 'clusterIP') === 'None' ? 2 : 0) + (source ? 1 : 0);
  return rank(a) - rank(b) || a.id.localeCompare(b.id);
}

/** `<ALIAS>_HOST` and `<ALIAS>_PORT` for each port that the source has or had. */
function addressVariables(service: Draft, members: Draft[], dependant: Draft, scene: Scene): JsonMap[] {
  const { name, namespace } = service.target.metadata;
  const domain = namespace === dependant.target.metadata.namespace ? name : `${name}.${namespace}`;
  const host = scene.policy.governanceMode === 'built-in-mesh' ? MESH_HOST : domain;
  const marked = [...members.filter(({ row }) => row === 'components'), service];
  const aliases = new Map(marked.flatMap(({ target }) => [...portAliases(target)]));
  const isFromSource = (port: JsonMap): boolean =>
    service.memory.units.some(({ kin }) => kin === `spec.ports[${portNumber(port)}]`) ||
    mapsAt(service.source, 'spec', 'ports').some((other) => other.port === port.port);
  return mapsAt(service.target, 'spec', 'ports')
    .filter(isFromSource)
    .flatMap((port, index) => {
      const number = portNumber(port) ?? 0;
      const given = stringAt(port, 'name');
      const own = isSpareName(given, { ...port, name: undefined }) ? undefined : given;
      const stem = variableStem(aliases.get(number) ?? own ?? `${service.component}${index > 0 ? `-${number}` : ''}`);
      return [
        { name: `${stem}_HOST`, value: host },
        { name: `${stem}_PORT`, value: String(number) },
      ];
    });
}

/** A reference to each key of a `connection-info` object. A pod can read those only in its own namespace. */
function itemVariables({ target, source, memory }: Draft, dependant: Draft): JsonMap[] {
  if (target.metadata.namespace !== dependant.target.metadata.namespace) return [];
  const selector = isSecret(target) ? 'secretKeyRef' : 'configMapKeyRef';
  const isFromSource = (key: string): boolean =>
    dig(source, 'data', key) !== undefined || memory.units.some((unit) => unit.key === formatPath(['data', key]));
  return Object.keys(mapAt(target, 'data'))
    .filter(isFromSource)
    .sort()
    .map((key) => ({ name: key, valueFrom: { [selector]: { name: target.metadata.name, key } } }));
}

function providedVariables(provider: string, dependant: Draft, scene: Scene): JsonMap[] {
  const members = [...scene.drafts.values()].filter(({ component }) => component === provider).sort(byPrecedence);
  const variables = [
    ...members
      .filter(({ row }) => row === 'ports')
      .flatMap((service) => addressVariables(service, members, dependant, scene)),
    ...members.filter(({ row }) => row === 'connectionInfo').flatMap((items) => itemVariables(items, dependant)),
  ];
  return variables.filter((entry) => variables.find((other) => other.name === entry.name) === entry);
}

function generatedVariables(draft: Draft, scene: Scene, isOwn: (entry: JsonMap) => boolean): JsonMap[] {
  const providers = new Map<string, string>();
  return (draft.memory.edges ?? [])
    .flatMap(({ far }) => far ?? [])
    .sort()
    .flatMap((provider) => {
      const variables = providedVariables(provider, draft, scene).filter((entry) => !isOwn(entry));
      for (const name of variables.map(byFields('name'))) {
        const rival = providers.get(name);
        providers.set(name, provider);
        if (rival === undefined) continue;
        const message = `${describeObject(draft.target)} would get ${name} from both ${rival} and ${provider}.`;
        throw new TazunaError('plan', message, {
          remedy: `Rename one of the ports or keys, or annotate a Service with ${ANNOTATION_PREFIX}port-alias: "PORT=ALIAS".`,
        });
      }
      return variables;
    });
}

function connectionUnits(container: JsonMap, isRegenerated: (entry: JsonMap) => boolean): Unit[] {
  return listUnits(container, ['env'], {
    leading: true,
    identify: byFields('name'),
    describe: (entry) => ({ row: 'connectionInfo', exempt: isRegenerated(mapAt(entry)) }),
  });
}

function isKeyOf(entry: JsonMap): (unit: { key: string }) => boolean {
  return ({ key }) => key === `env[${entry.name}]`;
}

/** Takes away generated variables that the source now sets itself, so that its own are added. */
export function yieldToOwnVariables(draft: Draft): void {
  const { source, target, memory } = draft;
  const main = mainContainer(target, draft);
  if (!source || !main) return;
  const own = mapsAt(mainContainer(source, draft), 'env').filter((entry) => memory.connections?.some(isKeyOf(entry)));
  if (own.length === 0) return;
  main.env = mapsAt(main, 'env').filter((entry) => !own.some((other) => other.name === entry.name));
  memory.connections = memory.connections?.filter((unit) => !own.some((entry) => isKeyOf(entry)(unit)));
  pruneEmpty(main, ['env']);
}

/** Regenerates the variables from the providers as they are after the merge. The dependant's own variables win. */
export function mergeConnections(draft: Draft, scene: Scene): void {
  const main = mainContainer(draft.target, draft);
  if (!draft.source || !main) return;
  const remembered = draft.memory.connections ?? [];
  const published = mapsAt(mainContainer(draft.source, draft), 'env');
  const isOwn = (entry: JsonMap): boolean =>
    published.some((other) => other.name === entry.name) ||
    (!remembered.some(isKeyOf(entry)) &&
      mapsAt(main, 'env').some((other) => other.name === entry.name && !jsonEqual(other, entry)));
  const generated = { env: generatedVariables(draft, scene, isOwn) };
  const wanted = connectionUnits(
    generated,
    (entry) => !draft.live || !entry.valueFrom || remembered.some(isKeyOf(entry)),
  );
  const present = connectionUnits(main, () => true);
  draft.memory.connections = mergeUnits(main, wanted, present, remembered, refereeFor(scene, draft));
}
