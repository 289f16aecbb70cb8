// Tells which generation of an object's spec its status describes.
import { dig, type Json, mapsAt, stringAt } from '../../base/json.ts';
import type { KubeObject } from '../object.ts';

/** Some controllers write the generation as text. Longer text is a hash, even if it has only digits. */
const GENERATION_TEXT = /^\d{1,6}$/;

function generationIn(report: Json | undefined): number | undefined {
  // External Secrets writes `<generation>-<hash>`.
  const observed = dig(report, 'observedGeneration') ?? stringAt(report, 'syncedResourceVersion')?.split('-')[0];
  if (typeof observed === 'string') return GENERATION_TEXT.test(observed) ? Number(observed) : undefined;
  // 0 beside a real status means that the controller never sets the field, and Go wrote its zero value.
  const isUnset = observed === 0 && ['type', 'conditions', 'phase', 'state'].some((field) => dig(report, field));
  return typeof observed === 'number' && !isUnset ? observed : undefined;
}

/** Whether a status, or one condition, says that it describes an earlier spec. */
export function isStale(report: Json | undefined, object: KubeObject): boolean {
  const observed = generationIn(report);
  return observed !== undefined && observed < (object.metadata.generation ?? 0);
}

/** Whether the status names a generation. If not, one from before our write looks like one from after it. */
export function recordsGeneration({ status }: KubeObject): boolean {
  const parents = mapsAt(status, 'parents');
  const conditions = [status, ...parents].flatMap((holder) => mapsAt(holder, 'conditions'));
  return [status, ...conditions].some((report) => generationIn(report) !== undefined);
}
