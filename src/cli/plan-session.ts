// `plan` and `apply` load this file first. The rest of the engine loads while the first requests are under way.
import { ahead } from '../base/ahead.ts';
import { type Session, withSession } from '../engine/session/session.ts';
import { buildRequestOf, type PlanFlags } from './run-flags.ts';
import type { Terminal } from './terminal.ts';

export { readReviewFile } from '../contract/review-file.ts';

type Pipeline = typeof import('./pipeline.ts');

/** Both commands open their session here, so that a plan predicts the apply with the same flags. */
export function withPlanSession<T>(
  terminal: Terminal,
  flags: PlanFlags,
  work: (session: Session, pipeline: Pipeline) => Promise<T>,
): Promise<T> {
  const load = (): Promise<Pipeline> => import('./pipeline.ts');
  const options = {
    guarded: true,
    requirePaths: true,
    strictNames: flags.sync ?? false,
    concurrency: flags.concurrency,
    policyFiles: flags.policyFile,
    rendersWith: buildRequestOf(flags).cache,
    whileWaiting: (): void => void ahead(load()),
  };
  return withSession(terminal, options, async (session) => work(session, await load()));
}
