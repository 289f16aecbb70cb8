// Finds an object's rule in known-kinds.ts, and adjusts it where the kind alone does not decide.
import { dig, mapsAt } from '../../base/json.ts';
import { groupKindOf, type KubeObject } from '../object.ts';
import type { KindRule } from './kind-rule.ts';
import { CROSSPLANE_RESOURCE, isTrue, KNOWN_GROUPS, KNOWN_KINDS } from './known-kinds.ts';

/** Crossplane's providers and users name their own groups, but each of their objects has one of these spec fields. */
const CROSSPLANE_FIELDS = ['forProvider', 'compositeDeletePolicy', 'compositionUpdatePolicy', 'crossplane'];

/** Whether a paused Argo Rollout goes on without a person: its pause has a duration, or has just been lifted. */
function resumesByItself(rollout: KubeObject): boolean {
  if (dig(rollout, 'spec', 'paused') === true) return false;
  const pauses = mapsAt(rollout, 'status', 'pauseConditions');
  if (dig(rollout, 'status', 'controllerPause') === true && pauses.length === 0) return true;
  if (pauses.some(({ reason }) => String(reason).startsWith('Inconclusive'))) return false;
  const steps = dig(rollout, 'spec', 'strategy', 'canary', 'steps');
  const step = Array.isArray(steps) ? steps[Number(dig(rollout, 'status', 'currentStepIndex'))] : undefined;
  const delay = dig(step, 'pause', 'duration') ?? dig(rollout, 'spec', 'strategy', 'blueGreen', 'autoPromotionSeconds');
  return delay !== undefined && dig(rollout, 'spec', 'strategy', 'blueGreen', 'autoPromotionEnabled') !== false;
}

function rolloutRule(rule: KindRule, rollout: KubeObject): KindRule {
  // Before version 1.0, a Rollout had no phase.
  if (dig(rollout, 'status', 'phase') === undefined) return { ...rule, ready: isTrue('Available'), conventions: true };
  const adjusted = resumesByItself(rollout) ? { ...rule, paused: [] } : rule;
  // With `spec.workloadRef`, the pod template is in a Deployment, whose generation must have been seen as well.
  const generation = rollout.metadata.annotations?.['rollout.argoproj.io/workload-generation'];
  const observed = dig(rollout, 'status', 'workloadObservedGeneration');
  if (!generation || !observed || observed === generation) return adjusted;
  return { ready: [{ field: 'status.workloadObservedGeneration', is: [generation] }] };
}

function adjust(rule: KindRule, object: KubeObject): KindRule {
  switch (groupKindOf(object)) {
    case 'Rollout.argoproj.io':
      return rolloutRule(rule, object);
    case 'Subscription.operators.coreos.com':
      // Once an operator is installed, an upgrade that awaits approval is normal: that is how its version is pinned.
      return dig(object, 'status', 'installedCSV') ? { ...rule, exempt: rule.paused } : rule;
    case 'Cluster.cluster.x-k8s.io':
      // The phase `Provisioned` comes before the machines are up, so the summary condition must be there too.
      return {
        ...rule,
        ready: isTrue(/v1(alpha\d|beta1)$/.test(object.apiVersion) ? 'Ready' : 'Available'),
        conventions: true,
      };
    case 'MachinePool.cluster.x-k8s.io':
      // This phase means that an external autoscaler is at work, which a deploy should not wait for.
      return dig(object, 'status', 'phase') === 'Scaling' ? { ...rule, ready: isTrue('InfrastructureReady') } : rule;
    default:
      return rule;
  }
}

export function knownKindOf(object: KubeObject): KindRule | undefined {
  const rule =
    KNOWN_KINDS.get(groupKindOf(object)) ?? KNOWN_GROUPS.find(([pattern]) => pattern.test(object.apiVersion))?.[1];
  if (rule) return adjust(rule, object);
  return CROSSPLANE_FIELDS.some((field) => dig(object, 'spec', field) !== undefined) ? CROSSPLANE_RESOURCE : undefined;
}
