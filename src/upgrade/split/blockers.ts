import { dig, mapsAt } from '../../base/json.ts';
import type { KubeObject } from '../../objects/object.ts';
import type { PodReference } from '../../objects/pod-references.ts';
import { displayName } from '../classify/generations.ts';
import { claimTemplateName, referenceId } from '../classify/references.ts';
import type { MergeState, ObjectMerge } from '../merge-state.ts';
import type { HoldReason } from '../units/unit.ts';

export function immutable(merge: ObjectMerge, what: string, advice = ''): HoldReason {
  return () => merge.live && `Kubernetes does not let ${what} change.${advice}`;
}

/** The component whose StatefulSet makes this claim, as `<template>-<set>-<ordinal>`. */
export function statefulOwner({ kind, name }: PodReference, merge: ObjectMerge, state: MergeState): string | undefined {
  if (kind !== 'PersistentVolumeClaim') return undefined;
  const stem = name.replace(/-\d+$/, '');
  const makesIt = (object: KubeObject | undefined): boolean =>
    object?.metadata.namespace === merge.target.metadata.namespace &&
    mapsAt(object, 'spec', 'volumeClaimTemplates').some(
      (template) => `${claimTemplateName(template)}-${object?.metadata.name}` === stem,
    );
  return [...state.roles].find(([id]) => makesIt(state.source.get(id) ?? state.live.get(id)))?.[1].component;
}

/** Blocks a reference to an object or key that will not exist after this run, because the pod could not start. */
export function needs(state: MergeState, merge: ObjectMerge, references: PodReference[]): HoldReason {
  const lackOf = (reference: PodReference): string[] => {
    const id = referenceId(merge.target, reference);
    const name = `${reference.kind} ${displayName(reference.name)}`;
    const wanted = state.source.get(id);
    const found = state.merges.get(id)?.target ?? state.live.get(id);
    const isAbsent = state.absentClaims.has(id) && !statefulOwner(reference, merge, state);
    if (!found) return wanted || isAbsent ? [name] : [];
    const isLacking = (key: string): boolean =>
      ['data', 'binaryData'].some(
        (field) => dig(wanted, field, key) !== undefined && dig(found, field, key) === undefined,
      );
    return (reference.keys ?? []).filter(isLacking).map((key) => `key ${key} of ${name}`);
  };
  return ({ verb }) => {
    const [lacking] = verb === 'delete' ? [] : references.flatMap(lackOf);
    return lacking && `It needs ${lacking}, which does not exist. It is added once that does.`;
  };
}
