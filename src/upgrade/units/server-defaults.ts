// The API server fills in defaults and rewrites quantities, so a live value seldom equals the one that was sent.
import { dig, isMap, type Json, type JsonMap, jsonEqual } from '../../base/json.ts';
import { quantityOf } from '../../objects/quantity.ts';

/** Defaults by field name. A field has only one, so values that are equal without their defaults mean the same. */
const DEFAULTS: JsonMap = {
  apiVersion: 'v1',
  defaultMode: 420,
  divisor: '0',
  dnsPolicy: 'ClusterFirst',
  failureThreshold: 3,
  hostIPC: false,
  hostNetwork: false,
  hostPID: false,
  imagePullPolicy: 'IfNotPresent',
  initialDelaySeconds: 0,
  maxSurge: '25%',
  maxUnavailable: '25%',
  partition: 0,
  path: '/',
  periodSeconds: 10,
  progressDeadlineSeconds: 600,
  protocol: 'TCP',
  readOnly: false,
  resources: {},
  revisionHistoryLimit: 10,
  rollingUpdate: {},
  schedulerName: 'default-scheduler',
  scheme: 'HTTP',
  securityContext: {},
  sessionAffinity: 'None',
  status: { phase: 'Pending' },
  strategy: {},
  successThreshold: 1,
  terminationGracePeriodSeconds: 30,
  terminationMessagePath: '/dev/termination-log',
  terminationMessagePolicy: 'File',
  timeoutSeconds: 1,
  type: 'RollingUpdate',
  updateStrategy: {},
  value: '',
  volumeMode: 'Filesystem',
};

const QUANTITY_FIELD = /^(?:cpu|memory|storage|ephemeral-storage|sizeLimit|hugepages-.+|.+\/gpu)$/;

function comparable(field: string, value: Json): Json {
  const amount = typeof value !== 'object' && QUANTITY_FIELD.test(field) ? quantityOf(value) : Number.NaN;
  return Number.isNaN(amount) ? value : amount;
}

/** Whether leaving the field out means the same. */
export function isDefault(field: string, value: Json): boolean {
  if (value === null || (Array.isArray(value) && value.length === 0)) return true;
  return Object.hasOwn(DEFAULTS, field) && jsonEqual(DEFAULTS[field], withoutDefaults(value));
}

/** A form that is the same before and after the server has stored the value. */
export function withoutDefaults(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutDefaults);
  if (!isMap(value)) return value;
  const stated = Object.entries(value).flatMap(([field, child = null]) =>
    isDefault(field, child) ? [] : [[field, withoutDefaults(comparable(field, child))]],
  );
  return Object.fromEntries(stated) as Json;
}

/** Whether `live` has all that `wanted` states. Its maps may have more. */
export function covers(live: Json | undefined, wanted: Json): boolean {
  if (Array.isArray(wanted)) {
    return Array.isArray(live) && live.length === wanted.length && wanted.every((item, i) => covers(live[i], item));
  }
  if (!isMap(wanted) || !isMap(live)) return live === wanted;
  return Object.entries(wanted).every(([field, child = null]) => {
    const found = dig(live, field);
    return found === undefined ? isDefault(field, child) : covers(comparable(field, found), comparable(field, child));
  });
}
