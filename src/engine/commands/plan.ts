import { selectManifests } from '../../config/selection.ts';
import { type ApplyRequest, desiredForApply } from '../../desired/desired-state.ts';
import { inventoryOf } from '../../desired/history.ts';
import { readAhead } from '../../plan/changes/read-ahead.ts';
import { runChecks } from '../checks/run-checks.ts';
import { makePlan, type Plan } from '../planning.ts';
import type { Session } from '../session/session.ts';

/** What an apply of the same request would do, with the notes of the checks. Writes nothing. */
export async function planWithoutApplying(session: Session, request: ApplyRequest, wait: boolean): Promise<Plan> {
  const deployed = selectManifests(session.project, request).flatMap(({ name }) => inventoryOf(session, name));
  const rendering = desiredForApply(session, request);
  const options = { willApply: false, wait, readAhead: readAhead(session, deployed, request) };
  return runChecks(await makePlan(session, await rendering, options), session, {});
}
