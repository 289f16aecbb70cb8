// What only the plans of all targets together can show to be wrong. Nothing is applied then.
import { enumerate } from '../../../base/enumerate.ts';
import { TazunaError } from '../../../base/errors.ts';
import type { PlanDocument, Target } from '../../../contract/documents.ts';
import type { TargetJob } from '../../engine/job.ts';
import { assertOwnState } from '../../engine/targets.ts';
import { imagesIn } from '../recovery-command.ts';

/** Two contexts can name one cluster, which its UID shows, or else its address. */
export function assertSeparateState(targets: { name: string; target?: Target }[]): void {
  assertOwnState(
    targets.flatMap(({ name, target }) => {
      const cluster = target?.clusterUid ?? target?.serverHash;
      return target && cluster ? [{ name, cluster, stateNamespace: target.stateNamespace }] : [];
    }),
  );
}

/** A name in `images` must match in one target. As for a single target, a run with a filter only warns. */
export function assertImagesMatch(
  { inputs, log }: Pick<TargetJob, 'inputs' | 'log'>,
  targets: { name: string; plan?: PlanDocument }[],
): void {
  const matched = new Set(targets.flatMap(({ plan }) => (plan ? imagesIn(plan, inputs.images) : [])));
  const unmatched = inputs.images.filter((image) => !matched.has(image)).map((image) => image.split('=')[0]);
  const unplanned = targets.filter(({ plan }) => !plan).map(({ name }) => name);
  if (unmatched.length === 0 || unplanned.length === targets.length) return;
  const message = `These names in the images input match no image of any target: ${unmatched.join(', ')}.`;
  if (inputs.tags.length + inputs.only.length > 0) {
    log.warn(message);
    return;
  }
  const doubt = unplanned.length > 0 ? ` They may match in ${enumerate(unplanned)}, which could not be planned.` : '';
  throw new TazunaError('usage', message + doubt, {
    remedy: "Name a container, an image's repository, or its last segment.",
  });
}
