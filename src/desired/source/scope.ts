import type { Problem } from '../../base/errors.ts';
import { suggestion } from '../../base/nearest.ts';
import { problem } from '../../contract/notes.ts';
import type { Discovery } from '../../kube/cluster.ts';
import { type DefinedType, isUsuallyClusterScoped } from '../../objects/defined-types.ts';
import { describeObject, groupKindOf, type KubeObject } from '../../objects/object.ts';
import type { RenderedObject } from '../../objects/rendered.ts';

function unknownType(manifest: string, object: KubeObject, discovery: Discovery): Problem {
  const served = discovery.resources.filter((resource) => resource.kind === object.kind);
  const kinds = discovery.resources.map((resource) => resource.kind);
  return problem(
    manifest,
    `${describeObject(object)}: the cluster does not serve ${object.kind} in ${object.apiVersion}, and no CRD of this run adds it`,
    served.length > 0
      ? `Use ${served.map((resource) => resource.apiVersion).join(' or ')}.`
      : `Correct the kind, or add its CustomResourceDefinition to a selected manifest.${suggestion(object.kind, kinds)}`,
  );
}

/** Gives each namespaced object its namespace, and removes it from each cluster-scoped one. */
export function resolveNamespaces(
  manifest: string,
  objects: RenderedObject[],
  { discovery, definedTypes }: { discovery?: Discovery; definedTypes: DefinedType[] },
): { objects: RenderedObject[]; problems: Problem[] } {
  const problems: Problem[] = [];
  const defined = new Map(definedTypes.map((type) => [`${groupKindOf(type)} ${type.apiVersion}`, type]));
  const resolved = objects.map((rendered) => {
    const { object, defaultNamespace } = rendered;
    const type = defined.get(`${groupKindOf(object)} ${object.apiVersion}`) ?? discovery?.find(object);
    if (discovery && !type) problems.push(unknownType(manifest, object, discovery));
    const { namespace: own, ...metadata } = object.metadata;
    const namespaced = type?.namespaced ?? !isUsuallyClusterScoped(object);
    const namespace = namespaced ? own || defaultNamespace : undefined;
    if (discovery && type?.namespaced && !namespace) {
      const remedy = "Set metadata.namespace, or the manifest's defaultNamespace in tazuna.yaml.";
      problems.push(problem(manifest, `${describeObject(object)} has no namespace`, remedy));
    }
    return { ...rendered, object: { ...object, metadata: namespace ? { ...metadata, namespace } : metadata } };
  });
  return { objects: resolved, problems };
}

/** Resolves namespaces for objects that this run does not deploy as they are, and so reports no problems. */
export function withNamespaces(objects: RenderedObject[], discovery: Discovery): RenderedObject[] {
  return resolveNamespaces('', objects, { discovery, definedTypes: [] }).objects;
}
