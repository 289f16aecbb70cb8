import { dig, type Json, type JsonMap, mapsAt, numberAt, stringAt } from '../json.ts';
import { conditionOf, groupKindOf, type KubeObject } from '../object.ts';
import { describeCondition, failed, type Readiness, ready, UNOBSERVED, waiting } from './verdict.ts';

type Rule = (object: KubeObject) => Readiness;

const words = (text: string): string[] => text.split(' ');

// In the form that `plain` gives. Conditions are tried in the order of the first list.
const READY_WORDS = words(
  'ready success succeeded complete completed finished finalized done available running ok active live healthy started initialized approved',
);
const WAITING_WORDS = words(
  'creating updating waiting awaiting pending finishing starting readying inprogress progressing initialization initializing approving unknown',
);
const FAILURE_WORDS = words('failure failed abort aborted terminated error errored rejection rejected');
const STATUS_FIELDS = words('phase currentPhase state currentState status currentStatus health currentHealth');
const WEAKER_SIGNS = [
  { fields: ['state', 'currentState'], good: ['valid'], bad: ['invalid'] },
  { fields: ['health', 'currentHealth'], good: ['green'], bad: ['yellow', 'red'] },
];

/** `In-Progress`, `IN_PROGRESS` and `inProgress` are one word. */
function plain(text: string | undefined): string {
  return text?.toLowerCase().replace(/[\s_-]/g, '') ?? '';
}

function isStale(report: Json | undefined, object: KubeObject): boolean {
  const observed = numberAt(report, 'observedGeneration');
  return observed !== undefined && observed < (object.metadata.generation ?? 0);
}

function judgeCondition(condition: JsonMap, object: KubeObject, whenFalse = waiting): Readiness {
  if (isStale(condition, object)) return UNOBSERVED;
  const verdict = condition.status === 'True' ? ready : condition.status === 'False' ? whenFalse : waiting;
  return verdict(describeCondition(condition));
}

function byCondition(type: string, whenFalse = waiting): Rule {
  return (object) => {
    const condition = conditionOf(object, type);
    return condition ? judgeCondition(condition, object, whenFalse) : waiting(`it has no ${type} condition yet`);
  };
}

function byField(path: string, good: string[], bad: string[] = []): Rule {
  return (object) => {
    const value = stringAt(object, 'status', ...path.split('.'));
    if (!value) return waiting(`it has no status.${path} yet`);
    return (good.includes(value) ? ready : bad.includes(value) ? failed : waiting)(`status.${path} is ${value}`);
  };
}

/** Kinds whose controller is known to report, so that silence means "not yet". */
const KNOWN_KINDS: ReadonlyMap<string, Rule> = new Map([
  ['Certificate.cert-manager.io', byCondition('Ready')],
  ['Policy.kyverno.io', byCondition('Ready')],
  ['ClusterPolicy.kyverno.io', byCondition('Ready')],
  ['HelmRelease.helm.toolkit.fluxcd.io', byCondition('Ready')],
  ['Kustomization.kustomize.toolkit.fluxcd.io', byCondition('Ready')],
  ['ExternalSecret.external-secrets.io', byCondition('Ready', failed)],
  ['SealedSecret.bitnami.com', byCondition('Synced')],
  ['ApplicationSet.argoproj.io', byCondition('ResourcesUpToDate')],
  ['Prometheus.monitoring.coreos.com', byCondition('Available')],
  ['Alertmanager.monitoring.coreos.com', byCondition('Available')],
  ['ThanosRuler.monitoring.coreos.com', byCondition('Available')],
  ['Application.argoproj.io', byField('health.status', ['Healthy'], ['Degraded'])],
  ['Canary.flagger.app', byField('phase', ['Initialized', 'Succeeded'], ['Failed'])],
  ['Volume.longhorn.io', byField('state', ['attached', 'detached'])],
  ['Backup.longhorn.io', byField('state', ['Completed'], ['Error'])],
  [
    'postgresql.acid.zalan.do',
    byField('PostgresClusterStatus', ['Running'], ['CreateFailed', 'UpdateFailed', 'DeleteFailed']),
  ],
]);

function byUsualCondition(object: KubeObject): Readiness | undefined {
  const conditions = mapsAt(object, 'status', 'conditions');
  const [condition] = READY_WORDS.flatMap((word) => conditions.filter((c) => plain(stringAt(c, 'type')) === word));
  return condition && judgeCondition(condition, object);
}

function byUsualField(object: KubeObject): Readiness | undefined {
  const read = (fields: string[], good: string[], pending: string[], bad: string[]): Readiness[] =>
    fields.flatMap((field) => {
      const value = stringAt(object, 'status', field);
      const reason = `status.${field} is ${value}`;
      if (good.includes(plain(value))) return ready(reason);
      if (pending.includes(plain(value))) return waiting(reason);
      return bad.includes(plain(value)) ? failed(reason) : [];
    });
  return [
    ...read(STATUS_FIELDS, READY_WORDS, WAITING_WORDS, FAILURE_WORDS),
    ...WEAKER_SIGNS.flatMap(({ fields, good, bad }) => read(fields, good, bad, [])),
  ][0];
}

/** What a custom resource says about itself; undefined when it says nothing that is understood. */
export function reportedReadiness(object: KubeObject): Readiness | undefined {
  if (dig(object, 'spec', 'suspend') === true) return ready('it is suspended');
  if (isStale(object.status, object)) return UNOBSERVED;
  const stalled = conditionOf(object, 'Stalled');
  if (stalled?.status === 'True' && !isStale(stalled, object)) return failed(describeCondition(stalled));
  return KNOWN_KINDS.get(groupKindOf(object))?.(object) ?? byUsualCondition(object) ?? byUsualField(object);
}
