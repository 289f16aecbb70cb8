import { type ErrorCode, TazunaError } from '../../base/errors.ts';
import { traced } from '../../base/tracing.ts';
import type { Note, PlanDocument } from '../../contract/documents.ts';
import type { Plan } from '../planning.ts';
import type { Session } from '../session/session.ts';
import { changedSettings } from './changed-settings.ts';
import type { CheckOptions, CheckResult, PlanCheck, Refusal } from './check.ts';
import { destructive } from './destructive.ts';
import { freezes } from './freezes.ts';
import { oldControllers } from './old-controllers.ts';
import { oldServer } from './old-server.ts';
import { policies } from './policies.ts';
import { preflight } from './preflight/preflight.ts';
import { previewHosts } from './preview-hosts.ts';
import { reviewed } from './reviewed.ts';
import { serverWarnings } from './server-warnings.ts';
import { superseded } from './superseded.ts';

const CHECKS: PlanCheck[] = [
  superseded,
  reviewed,
  destructive,
  changedSettings,
  policies,
  preflight,
  previewHosts,
  freezes,
  serverWarnings,
  oldControllers,
  oldServer,
];

/** The error for each topic whose findings can deny. A freeze comes last, since it is the only one that ends by itself. */
const DENIALS: { topic: Note['topic']; code: ErrorCode; message: string; remedy: string }[] = [
  { topic: 'policy', code: 'policy', message: 'a policy denies this plan', remedy: 'Correct what the policy names.' },
  { topic: 'preflight', code: 'preflight', message: 'pods could not start', remedy: 'Correct what is listed.' },
  {
    topic: 'preview',
    code: 'preview',
    message: "the preview could take another namespace's traffic",
    remedy: 'Change the hosts that are listed.',
  },
  { topic: 'freeze', code: 'frozen', message: 'deploys are frozen', remedy: 'Run this again after the freeze.' },
];

const HOW_TO_OVERRIDE = "In an emergency, give a reason with --override-reason, or the action's input override-reason.";

/** The reason why the findings refuse a run, and the error that lists them. */
function denialOf(
  notes: Note[],
  results: CheckResult[],
  session: Session,
): { reason: PlanDocument['refusal']; refusal: Refusal } | undefined {
  const denials = notes.filter(({ denies }) => denies);
  const first = DENIALS.find(({ topic }) => denials.some((note) => note.topic === topic));
  if (!first) return undefined;
  const { topic, code, remedy } = first;
  const source = results.find((result) => result.notes.some((note) => note.denies && note.topic === topic));
  const message = [first.message, source?.detail].filter(Boolean).join(' ');
  const error = new TazunaError(code, `${message}; nothing was changed`, {
    problems: denials.map((note) => ({ severity: 'error', message: note.message })),
    // The action allows no override on a pull request's event.
    remedy: session.previewNamespace ? remedy : `${remedy} ${HOW_TO_OVERRIDE}`,
  });
  return { reason: { code, message }, refusal: { error } };
}

/**
 * Returns the plan with every check's notes in its document, and the refusal. A finding that denies comes before the
 * checks' own refusals, since no review or label would lift it. Under a rollback or an override, it only warns.
 */
export async function runChecks(
  plan: Plan,
  session: Session,
  options: CheckOptions,
  checks = CHECKS,
): Promise<Plan & { refusal?: Refusal }> {
  const results = await traced({ name: 'tazuna.RunChecks' }, () =>
    Promise.all(checks.map((check) => check(plan, session, options))),
  );
  // Several manifests may change one object, such as their namespace, and so give the same finding.
  const found = [...new Map(results.flatMap((result) => result.notes).map((note) => [note.message, note])).values()];
  const isWaived = options.command === 'rollback' || Boolean(options.overrideReason);
  const notes = [...(isWaived ? found.map(({ denies: _, ...note }) => note) : found), ...plan.document.notes];
  const denial = denialOf(notes, results, session);
  const own = results.find(({ refusal }) => refusal)?.refusal;
  // The findings of a superseded run do not matter: its caller plans again, or leaves the cluster to the newer run.
  const refusal = own?.error.code === 'superseded' ? own : (denial?.refusal ?? own);
  return { ...plan, document: { ...plan.document, notes, ...(denial && { refusal: denial.reason }) }, refusal };
}
