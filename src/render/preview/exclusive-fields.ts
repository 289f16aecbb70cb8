// Fields that take a port, an address or a volume of which the cluster has only one. Production has it, or will need it.
import { isMap, type Json } from '../../base/json.ts';
import { groupKindOf, type KubeObject } from '../../objects/object.ts';

const CLAIM_FIELDS = ['spec.volumeName', 'spec.selector'];

/** A path goes through every item of a list on its way. */
const EXCLUSIVE_FIELDS: Record<string, string[]> = {
  Service: [
    'spec.ports.nodePort',
    'spec.healthCheckNodePort',
    'spec.externalIPs',
    'spec.loadBalancerIP',
    'spec.clusterIP',
    'spec.clusterIPs',
  ],
  PersistentVolumeClaim: CLAIM_FIELDS,
  'StatefulSet.apps': CLAIM_FIELDS.map((field) => `spec.volumeClaimTemplates.${field}`),
};

/** `None` makes a Service headless, and empty values ask for nothing. */
function takesSomething(value: Json | undefined): boolean {
  return [value].flat().some((item) => Boolean(item) && item !== 'None');
}

function without(value: Json | undefined, keys: string[], onRemoval: () => void): Json | undefined {
  const [key = '', ...rest] = keys;
  if (Array.isArray(value)) return value.map((item) => without(item, keys, onRemoval) ?? null);
  if (!isMap(value) || value[key] === undefined) return value;
  if (rest.length > 0) return { ...value, [key]: without(value[key], rest, onRemoval) };
  const { [key]: removed, ...kept } = value;
  if (!takesSomething(removed)) return value;
  onRemoval();
  return kept;
}

export function withoutExclusiveFields(source: KubeObject): { object: KubeObject; removed: string[] } {
  const removed = new Set<string>();
  let object = source;
  for (const field of EXCLUSIVE_FIELDS[groupKindOf(source)] ?? [])
    object = without(object, field.split('.'), () => removed.add(field)) as KubeObject;
  return { object, removed: [...removed] };
}
