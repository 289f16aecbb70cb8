/** The hash that kustomize, or a chart, appends to the name of a generated ConfigMap or Secret. */
export const HASH_SUFFIX = /-(?:[2456789bcdfghkmt]{10}|[\da-f]{8,})$/;
