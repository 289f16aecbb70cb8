import { mapsAt, stringAt } from '../base/json.ts';
import type { KubeObject, TypeRef } from './object.ts';
import { groupOf, isCrd, versionOf } from './object.ts';

export interface DefinedType extends TypeRef {
  plural: string;
  namespaced: boolean;
}

const USUALLY_CLUSTER_SCOPED =
  /^(Cluster\w+|\w+Class|\w+WebhookConfiguration|\w+AdmissionPolicy(Binding)?|Namespace|Node|PersistentVolume|CustomResourceDefinition|APIService|CSIDriver)$/;

/** A guess, for rendering and ordering objects without a cluster. A plan asks discovery instead. */
export function isUsuallyClusterScoped({ kind }: TypeRef): boolean {
  return USUALLY_CLUSTER_SCOPED.test(kind);
}

/** The types that a CustomResourceDefinition serves; none for any other object. */
export function typesDefinedBy(object: KubeObject): DefinedType[] {
  if (!isCrd(object)) return [];
  return mapsAt(object, 'spec', 'versions')
    .filter((version) => version.served !== false)
    .map((version) => ({
      apiVersion: `${stringAt(object, 'spec', 'group')}/${stringAt(version, 'name')}`,
      kind: stringAt(object, 'spec', 'names', 'kind') ?? '',
      plural: stringAt(object, 'spec', 'names', 'plural') ?? '',
      namespaced: stringAt(object, 'spec', 'scope') !== 'Cluster',
    }));
}

/** Whether kubectl would read `name` as this type. */
export function isNamedBy(type: DefinedType, name: string): boolean {
  const suffixes = ['', `.${groupOf(type)}`, `.${versionOf(type)}.${groupOf(type)}`];
  const words = [type.kind.toLowerCase(), type.plural];
  return words.some((word) => suffixes.some((suffix) => word + suffix === name.toLowerCase()));
}
