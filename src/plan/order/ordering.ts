// Gives the planner's ordering what it needs to know of the project and the cluster.

import type { Problem } from '../../base/errors.ts';
import type { ClusterTest } from '../../config/manifest.ts';
import type { Project } from '../../config/project.ts';
import { dependenciesOf } from '../../config/project.ts';
import { problem, refuseIfAny } from '../../contract/notes.ts';
import type { Discovery } from '../../kube/cluster.ts';
import type { DefinedType } from '../../objects/defined-types.ts';
import { isNamedBy, typesDefinedBy } from '../../objects/defined-types.ts';
import { hasReadiness } from '../../objects/health/readiness.ts';
import { describeRef } from '../../objects/object.ts';
import type { ManifestPlan } from '../plan.ts';
import type { OrderContext } from './deploy-order.ts';
import { OperationGraph } from './operation-graph.ts';
import { orderRun, type RunShape } from './run-order.ts';

function prerequisitesOf(project: Project, manifests: ManifestPlan[]): RunShape['prerequisites'] {
  const inRun = new Set(manifests.map(({ desired }) => desired.manifest.name));
  const dependencies = new Map(project.manifests.map(({ name }) => [name, dependenciesOf(project, name)]));
  return (name) => {
    const reached = new Set(dependencies.get(name));
    for (const other of reached)
      if (!inRun.has(other)) for (const next of dependencies.get(other) ?? []) reached.add(next);
    return [...reached];
  };
}

export interface Pacing {
  wait: boolean;
  atomic?: boolean;
}

interface Ordering extends Pacing {
  project: Project;
  /** Absent when there is no cluster, and so no way to tell which types exist. */
  discovery?: Discovery;
  tests: ClusterTest[];
}

/** Adds what it has to say to the manifests' notes. */
export function orderOperations(
  manifests: ManifestPlan[],
  { project, discovery, tests, wait, atomic }: Ordering,
): OperationGraph {
  const graph = new OperationGraph();
  const problems: Problem[] = [];
  const coming: DefinedType[] = manifests.flatMap(({ objects }) =>
    objects.flatMap(({ source }) => (source ? typesDefinedBy(source) : [])),
  );
  const resolveExternal: OrderContext['resolveExternal'] = (
    { annotation, type, namespace, name },
    { ref },
    { desired },
  ) => {
    const found = discovery?.resolve(type) ?? coming.find((defined) => isNamedBy(defined, type));
    if (discovery && !found) {
      const message = `${describeRef(ref)}: annotation ${annotation} names the type "${type}", which the cluster does not serve`;
      problems.push(
        problem(desired.manifest.name, message, 'Write it as kubectl takes it, or add its CRD to a selected manifest.'),
      );
    }
    const place =
      namespace ?? ref.namespace ?? desired.content.chart?.namespace ?? desired.manifest.defaultNamespace ?? 'default';
    const { apiVersion = '', kind = type, namespaced = true } = found ?? {};
    return { apiVersion, kind, ...(namespaced ? { namespace: place } : {}), name };
  };
  const shape = { tests, atomic, prerequisites: prerequisitesOf(project, manifests) };
  orderRun(manifests, shape, {
    graph,
    wait,
    hasReadiness: (type) => hasReadiness(type, project.healthChecks),
    resolveExternal,
    note: (manifest, note) => manifest.notes.push(note),
  });
  refuseIfAny(problems);
  return graph;
}
