// Which rule each object falls under, and which component it is attached to.
import { dig } from '../../base/json.ts';
import type { UpgradeRow } from '../../contract/upgrade-policy.ts';
import { groupKindOf, type KubeObject, type ObjectId, objectId } from '../../objects/object.ts';
import type { Inputs, Role, Scene, Use } from '../merge-state.ts';
import { holdsData, markedRow, markOf } from './marks.ts';
import { isService, podReferences, pointsAt, referenceId } from './references.ts';

const ROW_BY_KIND = new Map<string, UpgradeRow>([
  ['Deployment.apps', 'components'],
  ['StatefulSet.apps', 'components'],
  ['DaemonSet.apps', 'components'],
  ['Job.batch', 'components'],
  ['CronJob.batch', 'components'],
  ['Service', 'ports'],
  ['PersistentVolumeClaim', 'storage'],
  ['ServiceMonitor.monitoring.coreos.com', 'monitoringPoints'],
  ['PodMonitor.monitoring.coreos.com', 'monitoringPoints'],
  ['Ingress.networking.k8s.io', 'httpRules'],
  ['HTTPRoute.gateway.networking.k8s.io', 'httpRules'],
]);

function inferredRow(object: KubeObject, uses: Use[]): UpgradeRow | undefined {
  if (!holdsData(object)) return ROW_BY_KIND.get(groupKindOf(object));
  if (dig(object.metadata, 'labels', 'grafana_dashboard') !== undefined) return 'monitoringGraphs';
  if (uses.length === 0) return undefined;
  return uses.some((use) => use.as === 'volume') ? 'configFiles' : 'configGroups';
}

function only(components: (string | undefined)[]): string | undefined {
  return new Set(components).size === 1 ? components[0] : undefined;
}

function componentNameOf(workload: KubeObject): string {
  return markOf(workload, 'component') ?? workload.metadata.name;
}

function isWorkload(object: KubeObject): boolean {
  return ROW_BY_KIND.get(groupKindOf(object)) === 'components';
}

function usesOf(workloads: KubeObject[]): Map<ObjectId, Use[]> {
  const uses = new Map<ObjectId, Use[]>();
  for (const workload of workloads) {
    for (const reference of podReferences(workload)) {
      const id = referenceId(workload, reference);
      const use = { component: componentNameOf(workload), as: reference.as, keys: reference.keys };
      uses.set(id, [...(uses.get(id) ?? []), use]);
    }
  }
  return uses;
}

export function assignRoles({ source, live, memories }: Inputs): Pick<Scene, 'roles' | 'uses'> {
  const objects = [...new Map([...live, ...source]).values()];
  const published = [...source.values()].filter(isWorkload);
  const uses = usesOf(published);
  const workloads = objects.filter(isWorkload);
  const liveUses = usesOf(workloads);
  const names = new Set(
    objects.map((object) => (isWorkload(object) ? componentNameOf(object) : markOf(object, 'component'))),
  );
  const anchors = [...workloads, ...objects.filter(isService)];
  const roles = new Map<ObjectId, Role>();

  const roleOf = (object: KubeObject): Role => {
    const id = objectId(object);
    const memory = memories.get(id);
    if (memory && !source.has(id)) return { row: memory.row, component: memory.component };
    const used = uses.get(id) ?? liveUses.get(id) ?? [];
    // What the source stopped referring to keeps its rule.
    const rememberedRow = holdsData(object) ? memory?.row : undefined;
    const row = markedRow(object) ?? inferredRow(object, used) ?? rememberedRow ?? 'k8sResources';
    if (row === 'components') return { row, component: componentNameOf(object) };
    // A remembered owner wins over the users, so that a second one is a dependant and not a co-owner.
    const owner = names.has(memory?.component) ? memory?.component : undefined;
    const targets = anchors.filter((anchor) => pointsAt(object, anchor));
    const current = targets.filter((target) => source.has(objectId(target)));
    const followed = (current.length > 0 ? current : targets).map((target) => roles.get(objectId(target))?.component);
    const inferred = followed.length > 0 ? only(followed) : (owner ?? only(used.map((use) => use.component)));
    return { row, component: markOf(object, 'component') ?? inferred };
  };
  // Workloads, then Services, then the rest: each follows those before it.
  for (const object of new Set([...anchors, ...objects])) roles.set(objectId(object), roleOf(object));
  return { roles, uses };
}
