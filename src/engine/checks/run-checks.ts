import type { Plan } from '../planning.ts';
import type { Session } from '../session/session.ts';
import type { CheckOptions, PlanCheck, Refusal } from './check.ts';
import { destructive } from './destructive.ts';
import { reviewed } from './reviewed.ts';
import { superseded } from './superseded.ts';

const CHECKS: PlanCheck[] = [superseded, reviewed, destructive];

/** Returns the plan with every check's notes in its document, and the first refusal in the order of `checks`. */
export async function runChecks(
  plan: Plan,
  session: Session,
  options: CheckOptions,
  checks = CHECKS,
): Promise<Plan & { refusal?: Refusal }> {
  const results = await Promise.all(checks.map((check) => check(plan, session, options)));
  const notes = [...results.flatMap((result) => result.notes), ...plan.document.notes];
  return { ...plan, document: { ...plan.document, notes }, refusal: results.find(({ refusal }) => refusal)?.refusal };
}
