// Removes the nulls that only mean "not set". Nulls whose meaning depends on the cluster are handled in desired/.
import { isMap, type Json, type JsonMap, setField } from '../../base/json.ts';
import { ANNOTATION_PREFIX, groupKindOf, isCrd, isCustomResource, type KubeObject } from '../../objects/object.ts';

/** In a CRD's schema these hold sample values, where a null means something. */
const SCHEMA_LITERALS = new Set(['default', 'enum', 'example']);
/** The fields that are maps of strings wherever a built-in kind has them. */
const STRING_MAPS = new Set(['labels', 'annotations', 'matchLabels', 'nodeSelector', 'volumeAttributes', 'options']);
/** The fields that are maps of strings in one kind only. */
const STRING_MAP_OF_KIND: Record<string, string> = {
  Service: 'selector',
  ReplicationController: 'selector',
  'StorageClass.storage.k8s.io': 'parameters',
  'VolumeAttributesClass.storage.k8s.io': 'parameters',
};
const DATA_OF_KIND: Record<string, string[]> = { ConfigMap: ['data', 'binaryData'], Secret: ['data', 'stringData'] };
/** A null werf.io or helm.sh annotation is dropped, because the empty string would be an invalid value for it. */
const DIRECTIVE = /^(?:[\w.-]+\.)?(?:werf\.io|helm\.sh)\//;

function isDirective(key: string): boolean {
  return DIRECTIVE.test(key) || key.startsWith(ANNOTATION_PREFIX);
}

function dropFromMap(map: JsonMap, test: (key: string) => boolean): void {
  for (const [key, value] of Object.entries(map)) if (value === null && test(key)) delete map[key];
}

/** A null in a list stays: the server stores it as an empty item, such as an empty argument. */
function dropUnsetFields(value: Json | undefined, ownStringMap?: string): void {
  if (Array.isArray(value)) for (const item of value) dropUnsetFields(item, ownStringMap);
  if (!isMap(value)) return;
  dropFromMap(value, () => true);
  for (const [key, child] of Object.entries(value)) {
    // Outside pods, `nodeSelector` is a structure with this one field.
    const isStringMap =
      isMap(child) && (STRING_MAPS.has(key) || key === ownStringMap) && !('nodeSelectorTerms' in child);
    if (isStringMap) dropFromMap(child, isDirective);
    else dropUnsetFields(child, ownStringMap);
  }
}

function dropFromSchema(value: Json | undefined, parentKey?: string): void {
  if (Array.isArray(value)) for (const item of value) dropFromSchema(item);
  if (!isMap(value)) return;
  dropFromMap(value, () => true);
  for (const [key, child] of Object.entries(value)) {
    if (!SCHEMA_LITERALS.has(key) || parentKey === 'properties') dropFromSchema(child, key);
  }
}

/** Go programs print `creationTimestamp: null` in every template that they generate. */
function dropCreationTimestamps(value: Json | undefined): void {
  if (typeof value !== 'object' || value === null) return;
  if (isMap(value) && isMap(value.metadata)) dropFromMap(value.metadata, (key) => key === 'creationTimestamp');
  for (const child of Object.values(value)) dropCreationTimestamps(child);
}

function emptyNullData(object: KubeObject): void {
  for (const field of DATA_OF_KIND[groupKindOf(object)] ?? []) {
    const data = object[field];
    if (isMap(data)) for (const [key, value] of Object.entries(data)) setField(data, key, value ?? '');
  }
}

/**
 * Changes the object in place. A key of a ConfigMap or Secret without a value becomes empty. Nulls remain in lists, in
 * maps of strings such as labels, and in the content of a custom resource.
 */
export function dropUnsetNulls(object: KubeObject): void {
  if (!isCrd(object) && !isCustomResource(object)) {
    emptyNullData(object);
    dropUnsetFields(object, STRING_MAP_OF_KIND[groupKindOf(object)]);
    return;
  }
  dropUnsetFields(object.metadata);
  dropFromMap(object, (key) => isCrd(object) || key === 'status');
  dropFromSchema(object.status);
  if (isCrd(object)) dropFromSchema(object.spec);
  else dropCreationTimestamps(object);
}
