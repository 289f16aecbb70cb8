import { dig, isMap, type Json, jsonEqual } from '../../../base/json.ts';
import type { Highlight } from '../../../contract/documents.ts';
import type { FieldPath } from '../../../objects/field-path.ts';
import { isSecret, type KubeObject } from '../../../objects/object.ts';
import { HIDDEN, type Redactor } from '../../../secrets/redaction/redactor.ts';
import { type Sensitivity, selectNodes } from '../../../secrets/redaction/sensitive-fields.ts';
import { HIDDEN_CHANGED, marksOf, maskSides, type Side } from '../masking.ts';
import { highlightsOf } from './highlights.ts';
import { diffAsYaml } from './yaml-diff.ts';

/** Without `before` it is a create, and without `after` a delete. Neither has status or the server's metadata. */
export interface ObjectChange extends Sensitivity {
  before?: KubeObject | undefined;
  after?: KubeObject | undefined;
  /** Fields that hold a secret now, or held one when they were applied. */
  hiddenPaths: FieldPath[];
}

type Route = (string | number)[];

/** The places that a path names. If a value has another shape than the path expects, that whole value. */
function routesTo(value: Json | undefined, [step, ...rest]: FieldPath): Route[] {
  if (value === undefined) return [];
  if (typeof step === 'string' && isMap(value)) {
    return routesTo(dig(value, step), rest).map((route) => [step, ...route]);
  }
  if (typeof step !== 'object' || !Array.isArray(value)) return [[]];
  return value.flatMap((item, index) =>
    String(dig(item, step.key)) === step.value ? routesTo(item, rest).map((route) => [index, ...route]) : [],
  );
}

function routesBesideIdentity(object: KubeObject): Route[] {
  const fields = Object.keys(object).filter((key) => !['apiVersion', 'kind', 'metadata'].includes(key));
  const metadata = Object.keys(object.metadata).filter((key) => key !== 'name' && key !== 'namespace');
  return [...fields.map((key) => [key]), ...metadata.map((key) => ['metadata', key])];
}

function sideOf(object: KubeObject | undefined, { sensitive, sensitivePaths, hiddenPaths }: ObjectChange): Side {
  if (!object) return { value: undefined };
  const routes = [
    ...(isSecret(object) ? [['data'], ['stringData']] : []),
    ...(sensitive ? routesBesideIdentity(object) : []),
    ...selectNodes(object, sensitivePaths).map(({ route }) => route),
    ...hiddenPaths.flatMap((path) => routesTo(object, path)),
  ];
  return { value: object, marks: marksOf(routes) };
}

export function maskChange(change: ObjectChange, redactor: Redactor): ReturnType<typeof maskSides> {
  return maskSides(sideOf(change.before, change), sideOf(change.after, change), redactor);
}

/** A change as reviewers see it. The diff is empty only when the sides are equal. */
export function describeChange(change: ObjectChange, redactor: Redactor): { diff: string; highlights: Highlight[] } {
  if (jsonEqual(change.before, change.after)) return { diff: '', highlights: [] };
  const [before, after] = maskChange(change, redactor);
  // Hidden items that only trade places, or keys that are secrets, look the same on both sides.
  const diff = diffAsYaml(before, after) || `@@ -1,1 +1,1 @@\n-${HIDDEN}\n+${HIDDEN_CHANGED}\n`;
  if (!change.after || change.sensitive || !isMap(after)) return { diff, highlights: [] };
  // Highlights read the masked sides, so they cannot reveal what the diff hides.
  const identity = { apiVersion: change.after.apiVersion, kind: change.after.kind, metadata: change.after.metadata };
  return { diff, highlights: highlightsOf(isMap(before) ? before : undefined, { ...after, ...identity }) };
}
