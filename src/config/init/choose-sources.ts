// Decides which of the sources that were found can be deployed together, and in what order.
import { enumerate } from '../../base/enumerate.ts';
import { jsonEqual, stringAt } from '../../base/json.ts';
import {
  containersOf,
  describeObject,
  groupKindOf,
  isCrd,
  isNamespace,
  type KubeObject,
  objectId,
  podSpecOf,
} from '../../objects/object.ts';
import { environmentOf } from './environments.ts';
import type { FoundSource } from './found-source.ts';

const BASE = /(^|\/)(bases?|components)(\/|$)/;
const CLUSTER_FOLDER = /^(.*\/)?clusters\/[^/]+/;
const GITOPS_KINDS = [
  'Kustomization.kustomize.toolkit.fluxcd.io',
  'Application.argoproj.io',
  'ApplicationSet.argoproj.io',
];
const PREFERRED_TYPES: FoundSource['type'][] = ['helmfile', 'kustomize', 'helm', 'yaml'];

export interface InspectedSource {
  source: FoundSource;
  /** With their namespaces filled in. Empty if the source was not rendered. */
  objects: KubeObject[];
  /** Why the render failed. */
  failure?: string;
  /** The kinds that the cluster does not serve, and for which no source has a CRD. */
  missingKinds: string[];
}

export interface LeftOut {
  source: FoundSource;
  reason: string;
}

export interface Choice {
  chosen: FoundSource[];
  leftOut: LeftOut[];
  /** Why chosen sources cannot be planned yet. */
  warnings: string[];
}

/** Gives the reason to leave a source out. */
type Rule = (each: InspectedSource) => string | undefined;

const isUnusedBase: Rule = ({ source }) =>
  source.type === 'kustomize' && BASE.test(source.path) && !environmentOf(source)
    ? 'a base that no overlay uses'
    : undefined;

/** Matches what tells Flux or Argo CD to deploy, and the rest of the `clusters/NAME` folder that it is in. */
function configuresGitOps(all: InspectedSource[]): Rule {
  const areaOf = ({ source: { path } }: InspectedSource): string => CLUSTER_FOLDER.exec(path)?.[0] ?? path;
  const isGitOps = (object: KubeObject): boolean => GITOPS_KINDS.includes(groupKindOf(object));
  const hasWorkloads = ({ objects }: InspectedSource): boolean =>
    objects.some((object) => podSpecOf(object) && object.metadata.namespace !== 'flux-system');
  const areas = all.filter((each) => each.objects.some(isGitOps) && !hasWorkloads(each)).map(areaOf);
  return (each) =>
    areas.includes(areaOf(each)) && !hasWorkloads(each)
      ? 'configuration of Flux or Argo CD, which would deploy the other sources too'
      : undefined;
}

const cannotBePlanned: Rule = ({ failure, missingKinds }) => {
  if (failure) return `the render failed: ${failure}`;
  return missingKinds.length > 0 ? `the cluster lacks the CRD or API for ${enumerate(missingKinds)}` : undefined;
};

/** Lower is better. A source with untagged images usually relies on a build tool, such as Skaffold, to fill them in. */
function rank(each: InspectedSource): number[] {
  const images = each.objects.flatMap((object) => containersOf(podSpecOf(object))).map(({ image }) => String(image));
  return [
    Number(!environmentOf(each.source)),
    Number(cannotBePlanned(each) !== undefined),
    Number(images.some((image) => !/:[^/]+$/.test(image))),
    PREFERRED_TYPES.indexOf(each.source.type),
  ];
}

function byRank(a: InspectedSource, b: InspectedSource): number {
  const other = rank(b);
  return (
    rank(a)
      .map((value, index) => value - (other[index] ?? 0))
      .find(Boolean) ?? 0
  );
}

/** An object that shows the two to be alternatives: a workload of both, or an object that they define differently. */
function sharedObject(a: InspectedSource, b: InspectedSource): KubeObject | undefined {
  const [first, second] = [environmentOf(a.source), environmentOf(b.source)];
  if (first && second && first !== second) return undefined;
  const others = new Map(b.objects.map((object) => [objectId(object), object]));
  const shared = a.objects.filter((object) => others.has(objectId(object)));
  return shared.find(podSpecOf) ?? shared.find((object) => !jsonEqual(object, others.get(objectId(object))));
}

/** Of each set of alternatives, matches all but the best. */
function isAlternative(all: InspectedSource[]): Rule {
  const kept: InspectedSource[] = [];
  const reasons = new Map<InspectedSource, string>();
  for (const each of all.toSorted(byRank)) {
    const [reason] = kept.flatMap((other) => {
      const object = sharedObject(each, other);
      return object ? `an alternative to ${other.source.path}: both render ${describeObject(object)}` : [];
    });
    if (reason) reasons.set(each, reason);
    else kept.push(each);
  }
  return (each) => reasons.get(each);
}

/** Matches what cannot be planned. An environment's own source is never dropped, so if one fails, nothing matches. */
function blocksThePlan(all: InspectedSource[]): Rule {
  const failsAnyway = all.some((each) => environmentOf(each.source) && cannotBePlanned(each));
  return (each) => (failsAnyway ? undefined : cannotBePlanned(each));
}

/** Whether `user` has objects in a namespace, or of a custom kind, that only `provider` creates. */
function needs(user: InspectedSource, provider: InspectedSource): boolean {
  const provided = ({ objects }: InspectedSource): string[] => [
    ...objects.filter(isNamespace).map(({ metadata }) => metadata.name),
    ...objects
      .filter(isCrd)
      .map((crd) => `${stringAt(crd, 'spec', 'names', 'kind')}.${stringAt(crd, 'spec', 'group')}`),
  ];
  const own = provided(user);
  const names = new Set(provided(provider).filter((name) => !own.includes(name)));
  return user.objects.some((object) => names.has(object.metadata.namespace ?? '') || names.has(groupKindOf(object)));
}

/** Keeps the order, except that a source comes after those that it needs. */
function inDeployOrder(all: InspectedSource[]): InspectedSource[] {
  const visited = new Set<InspectedSource>();
  const visit = (each: InspectedSource): InspectedSource[] => {
    if (visited.has(each)) return [];
    visited.add(each);
    return [...all.filter((other) => needs(each, other)).flatMap(visit), each];
  };
  return all.flatMap(visit);
}

export function chooseSources(inspected: InspectedSource[]): Choice {
  let kept = inspected;
  const leftOut: LeftOut[] = [];
  for (const ruleFor of [(): Rule => isUnusedBase, configuresGitOps, isAlternative, blocksThePlan]) {
    const rule = ruleFor(kept);
    const rest = kept.filter((each) => !rule(each));
    // A rule never leaves the file empty.
    if (rest.length === 0) continue;
    for (const each of kept) {
      const reason = rule(each);
      if (reason) leftOut.push({ source: each.source, reason });
    }
    kept = rest;
  }
  const warnings = kept.flatMap((each) => {
    const reason = cannotBePlanned(each);
    return reason ? `A plan of ${each.source.path} will fail for now: ${reason}` : [];
  });
  return { chosen: inDeployOrder(kept).map(({ source }) => source), leftOut, warnings };
}
