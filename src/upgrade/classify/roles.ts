// Which rule each object falls under, and which component it is attached to.
import { dig } from '../../base/json.ts';
import type { UpgradeRow } from '../../contract/upgrade-policy.ts';
import { groupKindOf, type KubeObject, type ObjectId, objectId } from '../../objects/object.ts';
import type { Inputs, MergeState, Role, Use } from '../merge-state.ts';
import { annotatedRow, annotationOf, holdsData } from './annotations.ts';
import { dataReferences, isService, pointsAt, referenceId } from './references.ts';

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
  return annotationOf(workload, 'component') ?? workload.metadata.name;
}

function isWorkload(object: KubeObject): boolean {
  return ROW_BY_KIND.get(groupKindOf(object)) === 'components';
}

function usesOf(workloads: KubeObject[]): Map<ObjectId, Use[]> {
  const uses = new Map<ObjectId, Use[]>();
  for (const workload of workloads) {
    for (const reference of dataReferences(workload)) {
      const id = referenceId(workload, reference);
      const use = { component: componentNameOf(workload), as: reference.as, keys: reference.keys };
      uses.set(id, [...(uses.get(id) ?? []), use]);
    }
  }
  return uses;
}

export function assignRoles({ source, live, records }: Inputs): Pick<MergeState, 'roles' | 'uses'> {
  const objects = [...new Map([...live, ...source]).values()];
  const published = [...source.values()].filter(isWorkload);
  const uses = usesOf(published);
  const workloads = objects.filter(isWorkload);
  const liveUses = usesOf(workloads);
  const names = new Set(
    objects.map((object) => (isWorkload(object) ? componentNameOf(object) : annotationOf(object, 'component'))),
  );
  const anchors = [...workloads, ...objects.filter(isService)];
  const roles = new Map<ObjectId, Role>();

  const inferredComponent = (object: KubeObject, used: Use[], recorded: string | undefined): string | undefined => {
    const targets = anchors.filter((anchor) => pointsAt(object, anchor));
    const current = targets.filter((target) => source.has(objectId(target)));
    const followed = (current.length > 0 ? current : targets).map((target) => roles.get(objectId(target))?.component);
    if (followed.length > 0) return only(followed);
    // The recorded component keeps the object, so a second component that uses it only depends on it.
    return recorded !== undefined && names.has(recorded) ? recorded : only(used.map((use) => use.component));
  };
  const roleOf = (object: KubeObject): Role => {
    const id = objectId(object);
    const record = records.get(id);
    if (record && !source.has(id)) return { row: record.row, component: record.component };
    const used = uses.get(id) ?? liveUses.get(id) ?? [];
    // A ConfigMap or Secret that no pod uses any more keeps its recorded rule.
    const recordedRow = holdsData(object) ? record?.row : undefined;
    const row = annotatedRow(object) ?? inferredRow(object, used) ?? recordedRow ?? 'k8sResources';
    if (row === 'components') return { row, component: componentNameOf(object) };
    return { row, component: annotationOf(object, 'component') ?? inferredComponent(object, used, record?.component) };
  };
  // Workloads first, then Services, then the rest: an object takes the component of what it points at.
  for (const object of new Set([...anchors, ...objects])) roles.set(objectId(object), roleOf(object));
  return { roles, uses };
}
