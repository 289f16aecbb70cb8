import { dig, mapsAt } from '../../base/json.ts';
import type { KubeObject } from '../../objects/object.ts';
import { displayName } from '../classify/generations.ts';
import { claimTemplateName, type Reference, referenceId } from '../classify/references.ts';
import type { Draft, Scene } from '../merge-state.ts';
import type { Objection } from '../units/unit.ts';

export function immutable(draft: Draft, what: string, advice = ''): Objection {
  return () => draft.live && `Kubernetes does not let ${what} change.${advice}`;
}

/** The component whose StatefulSet makes this claim, as `<template>-<set>-<ordinal>`. */
export function statefulOwner({ kind, name }: Reference, draft: Draft, scene: Scene): string | undefined {
  if (kind !== 'PersistentVolumeClaim') return undefined;
  const stem = name.replace(/-\d+$/, '');
  const makesIt = (object: KubeObject | undefined): boolean =>
    object?.metadata.namespace === draft.target.metadata.namespace &&
    mapsAt(object, 'spec', 'volumeClaimTemplates').some(
      (template) => `${claimTemplateName(template)}-${object?.metadata.name}` === stem,
    );
  return [...scene.roles].find(([id]) => makesIt(scene.source.get(id) ?? scene.live.get(id)))?.[1].component;
}

/** Holds back what would leave a pod unable to start: a use of an object or key that this run does not create. */
export function needs(scene: Scene, draft: Draft, references: Reference[]): Objection {
  const lackOf = (reference: Reference): string[] => {
    const id = referenceId(draft.target, reference);
    const name = `${reference.kind} ${displayName(reference.name)}`;
    const wanted = scene.source.get(id);
    const found = scene.drafts.get(id)?.target ?? scene.live.get(id);
    const isAbsent = scene.absentClaims.has(id) && !statefulOwner(reference, draft, scene);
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
