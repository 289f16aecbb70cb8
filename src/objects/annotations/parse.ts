import { isCrd, isJob, type TypeRef } from '../object.ts';
import { readDeleteDependencies, readDeployDependencies, readExternalDependencies } from './dependencies.ts';
import type { DeletePolicy, DeployType, Directives, Stage, Tracking } from './directives.ts';
import { GITOPS_KEYS, isKeptByGitOps } from './gitops.ts';
import { readHelmResourcePolicy, readHookDeletePolicies, readHookEvents, readHookWeight } from './helm.ts';
import { AnnotationReader } from './reader.ts';
import * as value from './values.ts';

interface ParsedAnnotations {
  /** An invalid annotation leaves its default here. */
  directives: Directives;
  errors: string[];
  warnings: string[];
}

const withStages = (types: string[]): string[] => types.flatMap((type) => [`pre-${type}`, type, `post-${type}`]);
const TEST_EVENTS = ['test', 'test-success'];
const DEPLOY_EVENTS = [...withStages(['install', 'upgrade', 'rollback', 'uninstall', 'delete']), ...TEST_EVENTS];
const DELETE_POLICIES: DeletePolicy[] = ['before-creation', 'before-creation-if-immutable', 'succeeded', 'failed'];
const RESOURCE_POLICIES = ['skip-create', 'skip-update', 'skip-recreate', 'skip-delete', 'keep'] as const;
const FAIL_MODES = [
  'FailWholeDeployProcessImmediately',
  'IgnoreAndContinueDeployProcess',
  'HopeUntilEndOfDeployProcess',
];
const DEFAULT_NO_ACTIVITY_MS = 4 * 60_000;

function readStages(reader: AnnotationReader): Directives['stages'] {
  const hookEvents = readHookEvents(reader);
  const events = reader.read('werf.io/deploy-on', value.listOf(DEPLOY_EVENTS)) ?? hookEvents;
  const named = new Set((events ?? ['install', 'upgrade', 'rollback']).map((e) => e.replace('uninstall', 'delete')));
  const stagesOf = (type: DeployType): Stage[] =>
    (['pre', 'main', 'post'] as const).filter((stage) => named.has(stage === 'main' ? type : `${stage}-${type}`));
  return {
    install: stagesOf('install'),
    upgrade: stagesOf('upgrade'),
    rollback: stagesOf('rollback'),
    delete: stagesOf('delete'),
  };
}

function readDeletePolicies(reader: AnnotationReader, type: TypeRef, hook: boolean): DeletePolicy[] {
  const own = reader.read('werf.io/delete-policy', (text) => (text ? value.listOf(DELETE_POLICIES)(text) : []));
  // Deleting a CRD deletes every object of its kind, so Helm follows no delete policy on one.
  if (hook && isCrd(type)) {
    for (const key of ['werf.io/delete-policy', 'helm.sh/hook-delete-policy'].filter((key) => reader.has(key))) {
      reader.warn(key, 'a CRD that is a hook is never deleted, as in Helm');
    }
    return [];
  }
  if (own) return own;
  if (hook) return readHookDeletePolicies(reader);
  return isJob(type) ? ['before-creation-if-immutable'] : [];
}

function readResourcePolicies(
  reader: AnnotationReader,
  isHookCrd: boolean,
): Pick<Directives, 'resourcePolicies' | 'keptOn'> {
  const key = 'werf.io/resource-policy';
  const helmPolicy = reader.has(key) ? undefined : readHelmResourcePolicy(reader);
  // As in Helm, a hook's delete policy wins over `keep`. A Job that stayed would not run in the next deploy.
  const followsHookPolicy = reader.has('helm.sh/hook') && !reader.has('werf.io/delete-policy');
  // An invalid werf.io/resource-policy counts as "keep": it may have meant that, and a delete cannot be undone.
  const skipsDelete = reader.has(key) || (helmPolicy === 'keep' && !followsHookPolicy);
  const policies = reader.read(key, value.listOf(RESOURCE_POLICIES)) ?? (skipsDelete ? ['keep' as const] : []);
  const resourcePolicies = policies.map((policy) => (policy === 'keep' ? 'skip-delete' : policy));
  if (isHookCrd || helmPolicy === 'keep' || resourcePolicies.includes('skip-delete') || isKeptByGitOps(reader)) {
    return { resourcePolicies, keptOn: ['prune', 'uninstall'] };
  }
  return { resourcePolicies, keptOn: helmPolicy === 'other' ? ['uninstall'] : [] };
}

function readTracking(reader: AnnotationReader): Tracking {
  const mode = reader.read('werf.io/track-termination-mode', value.oneOf(['WaitUntilResourceReady', 'NonBlocking']));
  const failMode = reader.read('werf.io/fail-mode', value.oneOf(FAIL_MODES));
  const failuresAllowedPerReplica = reader.read('werf.io/failures-allowed-per-replica', value.count);
  const noActivityMs = reader.read('werf.io/no-activity-timeout', value.duration);
  return {
    blocking: mode !== 'NonBlocking',
    ignoreFailure: failMode === 'IgnoreAndContinueDeployProcess',
    failuresAllowedPerReplica,
    noActivityTimeoutMs: noActivityMs || DEFAULT_NO_ACTIVITY_MS,
    hasNoActivityTimeout: Boolean(noActivityMs),
    probeGraceMsByContainer: reader.readAll('werf.io/ignore-readiness-probe-fails-for-*', value.duration),
    showEvents: reader.read('werf.io/show-service-messages', value.flag) ?? false,
    logs: {
      skip: reader.read('werf.io/skip-logs', value.flag) ?? false,
      replicas: reader.read('werf.io/show-logs-only-for-number-of-replicas', value.count) ?? 1,
      skipContainers: reader.read('werf.io/skip-logs-for-containers', value.names) ?? [],
      onlyContainers: reader.read('werf.io/show-logs-only-for-containers', value.names),
      keep: reader.read('werf.io/log-regex', value.pattern),
      drop: reader.read('werf.io/log-regex-skip', value.pattern),
      keepByContainer: reader.readAll('werf.io/log-regex-for-*', value.pattern),
      dropByContainer: reader.readAll('werf.io/log-regex-skip-for-*', value.pattern),
    },
  };
}

/** Never throws: a live object's bad annotation must not block its repair or deletion. */
export function parseAnnotations(type: TypeRef, annotations: Record<string, string> = {}): ParsedAnnotations {
  const reader = new AnnotationReader(annotations);
  const hook = reader.has('helm.sh/hook');
  const hookWeight = hook ? readHookWeight(reader) : undefined;
  const directives: Directives = {
    hook,
    stages: readStages(reader),
    weight: reader.read('werf.io/weight', value.integer) ?? hookWeight ?? 0,
    deployDependencies: readDeployDependencies(reader),
    deleteDependencies: readDeleteDependencies(reader),
    externalDependencies: readExternalDependencies(reader),
    ownership: reader.read('werf.io/ownership', value.oneOf(['release', 'anyone'])) ?? (hook ? 'anyone' : 'release'),
    deletePolicies: readDeletePolicies(reader, type, hook),
    ...readResourcePolicies(reader, hook && isCrd(type)),
    propagation:
      reader.read('werf.io/delete-propagation', value.oneOf(['Foreground', 'Background', 'Orphan'])) ?? 'Foreground',
    replicasOnCreation: reader.read('werf.io/replicas-on-creation', value.count),
    tracking: readTracking(reader),
    sensitive: reader.read('werf.io/sensitive', value.flag) ?? false,
    sensitivePaths: reader.read('werf.io/sensitive-paths', value.jsonPaths) ?? [],
  };
  return { directives, errors: reader.errors, warnings: [...reader.warnings, ...reader.unknown()] };
}

/** The annotations that `parseAnnotations` reads, if there are any. */
export function directiveAnnotations(annotations: Record<string, string> = {}): Record<string, string> | undefined {
  const kept = Object.entries(annotations).filter(
    ([key]) => /(^|\.)werf\.io(\/|$)|^helm\.sh\/(hook|resource-)/.test(key) || GITOPS_KEYS.includes(key),
  );
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}
