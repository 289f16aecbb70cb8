// Component dependencies, and the variables that give a workload the addresses of the components it depends on.
import { TazunaError } from '../../base/errors.ts';
import { dig, type JsonMap, jsonEqual, mapAt, mapsAt, stringAt } from '../../base/json.ts';
import { formatPath } from '../../objects/field-path.ts';
import { ANNOTATION_PREFIX, describeObject, isSecret } from '../../objects/object.ts';
import { annotationList, CONNECTS_TO, portAliases } from '../classify/annotations.ts';
import type { MergeState, ObjectMerge } from '../merge-state.ts';
import { evaluatorFor } from '../rules/evaluator.ts';
import { mainContainer } from '../split/containers.ts';
import { admitUnits, mergeUnits } from '../units/merge-units.ts';
import { byFields, fieldUnit, listUnits, pruneEmpty, type Unit } from '../units/unit.ts';
import { isFallbackName, portNumber } from './port-names.ts';

const MESH_HOST = '127.0.0.1';

function edgeUnits(holder: JsonMap): Unit[] {
  return listUnits(holder, ['to'], {
    identify: String,
    describe: (far) => ({ row: 'componentDependencies', far: String(far) }),
  });
}

/** Merges the workload's `connects-to` list. Entries that only the cluster has were added by hand, and stay. */
export function mergeEdges(merge: ObjectMerge, state: MergeState): void {
  const { source, target, live, record, component = '' } = merge;
  if (!source) return;
  const configured = Object.entries(state.policy.components).find(([name]) => name === component)?.[1].connectsTo;
  const declared = new Set([...annotationList(source, 'connects-to'), ...(configured ?? [])]);
  const wanted = { to: [...declared].filter((far) => far !== component) };
  const before = annotationList(target, 'connects-to');
  const merged = live ? { to: [...before] } : wanted;
  const evaluator = evaluatorFor(state, merge);
  record.edges = live
    ? mergeUnits(merged, edgeUnits(wanted), edgeUnits(merged), record.edges ?? [], evaluator)
    : admitUnits(merged, edgeUnits(merged), evaluator);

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

/** Sorts Services with a cluster IP before headless ones, and a retained Service before its replacement. */
function byPrecedence(a: ObjectMerge, b: ObjectMerge): number {
  const rank = ({ target, source }: ObjectMerge): number =>
    (dig(target, 'spec', 'clusterIP') === 'None' ? 2 : 0) + (source ? 1 : 0);
  return rank(a) - rank(b) || a.id.localeCompare(b.id);
}

/** `<ALIAS>_HOST` and `<ALIAS>_PORT` for each port that the source has or had. */
function addressVariables(
  service: ObjectMerge,
  members: ObjectMerge[],
  dependant: ObjectMerge,
  state: MergeState,
): JsonMap[] {
  const { name, namespace } = service.target.metadata;
  const domain = namespace === dependant.target.metadata.namespace ? name : `${name}.${namespace}`;
  const host = state.policy.governanceMode === 'built-in-mesh' ? MESH_HOST : domain;
  const annotated = [...members.filter(({ row }) => row === 'components'), service];
  const aliases = new Map(annotated.flatMap(({ target }) => [...portAliases(target)]));
  const isFromSource = (port: JsonMap): boolean =>
    service.record.units.some(({ kin }) => kin === `spec.ports[${portNumber(port)}]`) ||
    mapsAt(service.source, 'spec', 'ports').some((other) => other.port === port.port);
  return mapsAt(service.target, 'spec', 'ports')
    .filter(isFromSource)
    .flatMap((port, index) => {
      const number = portNumber(port) ?? 0;
      const given = stringAt(port, 'name');
      const own = isFallbackName(given, { ...port, name: undefined }) ? undefined : given;
      const stem = variableStem(aliases.get(number) ?? own ?? `${service.component}${index > 0 ? `-${number}` : ''}`);
      return [
        { name: `${stem}_HOST`, value: host },
        { name: `${stem}_PORT`, value: String(number) },
      ];
    });
}

/** A reference to each key of a `connection-info` object. A pod can read those only in its own namespace. */
function itemVariables({ target, source, record }: ObjectMerge, dependant: ObjectMerge): JsonMap[] {
  if (target.metadata.namespace !== dependant.target.metadata.namespace) return [];
  const selector = isSecret(target) ? 'secretKeyRef' : 'configMapKeyRef';
  const isFromSource = (key: string): boolean =>
    dig(source, 'data', key) !== undefined || record.units.some((unit) => unit.key === formatPath(['data', key]));
  return Object.keys(mapAt(target, 'data'))
    .filter(isFromSource)
    .sort()
    .map((key) => ({ name: key, valueFrom: { [selector]: { name: target.metadata.name, key } } }));
}

function providedVariables(provider: string, dependant: ObjectMerge, state: MergeState): JsonMap[] {
  const members = [...state.merges.values()].filter(({ component }) => component === provider).sort(byPrecedence);
  const variables = [
    ...members
      .filter(({ row }) => row === 'ports')
      .flatMap((service) => addressVariables(service, members, dependant, state)),
    ...members.filter(({ row }) => row === 'connectionInfo').flatMap((items) => itemVariables(items, dependant)),
  ];
  return variables.filter((entry) => variables.find((other) => other.name === entry.name) === entry);
}

function generatedVariables(merge: ObjectMerge, state: MergeState, isOwn: (entry: JsonMap) => boolean): JsonMap[] {
  const providers = new Map<string, string>();
  return (merge.record.edges ?? [])
    .flatMap(({ far }) => far ?? [])
    .sort()
    .flatMap((provider) => {
      const variables = providedVariables(provider, merge, state).filter((entry) => !isOwn(entry));
      for (const name of variables.map(byFields('name'))) {
        const conflict = providers.get(name);
        providers.set(name, provider);
        if (conflict === undefined) continue;
        const message = `${describeObject(merge.target)} would get ${name} from both ${conflict} and ${provider}.`;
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

/** Removes the generated variables that the source now sets itself, so that the merge adds the source's. */
export function dropOverriddenVariables(merge: ObjectMerge): void {
  const { source, target, record } = merge;
  const main = mainContainer(target, merge);
  if (!source || !main) return;
  const own = mapsAt(mainContainer(source, merge), 'env').filter((entry) => record.connections?.some(isKeyOf(entry)));
  if (own.length === 0) return;
  main.env = mapsAt(main, 'env').filter((entry) => !own.some((other) => other.name === entry.name));
  record.connections = record.connections?.filter((unit) => !own.some((entry) => isKeyOf(entry)(unit)));
  pruneEmpty(main, ['env']);
}

/** Regenerates the variables from the providers as they are after the merge. The dependant's own variables win. */
export function mergeConnections(merge: ObjectMerge, state: MergeState): void {
  const main = mainContainer(merge.target, merge);
  if (!merge.source || !main) return;
  const recorded = merge.record.connections ?? [];
  const published = mapsAt(mainContainer(merge.source, merge), 'env');
  const isOwn = (entry: JsonMap): boolean =>
    published.some((other) => other.name === entry.name) ||
    (!recorded.some(isKeyOf(entry)) &&
      mapsAt(main, 'env').some((other) => other.name === entry.name && !jsonEqual(other, entry)));
  const generated = { env: generatedVariables(merge, state, isOwn) };
  const isRegenerated = (entry: JsonMap): boolean => !merge.live || !entry.valueFrom || recorded.some(isKeyOf(entry));
  const wanted = connectionUnits(generated, isRegenerated);
  const present = connectionUnits(main, () => true);
  merge.record.connections = mergeUnits(main, wanted, present, recorded, evaluatorFor(state, merge));
}
