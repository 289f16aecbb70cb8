import { enumerate } from '../../base/enumerate.ts';
import { frozenPeriodAt } from '../../config/freeze/freeze.ts';
import { finding } from '../../contract/findings.ts';
import type { PlanCheck } from './check.ts';

const AFTER_APPLY =
  'Nothing deploys by itself when the freeze ends. Then rerun the newest refused job or merge again: ' +
  'that run deploys all that was merged meanwhile.';
const AFTER_PLAN = 'A merge before then is deployed by the first run after it. Plan again then, to clear this finding.';
const REMEDIES = { plan: AFTER_PLAN, apply: AFTER_APPLY, destroy: 'Run the destroy again then.' };

/** Denies a run that changes something during a freeze. */
export const freezes: PlanCheck = ({ document }, { project }, { command = 'plan' as const }) => {
  if (command === 'rollback' || !document.hasChanges) return { notes: [] };
  const period = frozenPeriodAt(project.freezes, Date.now());
  if (!period) return { notes: [] };
  const { names, end, goesOn } = period;
  const which = `${names.length === 1 ? 'freeze' : 'freezes'} ${enumerate(names.map((name) => `"${name}"`))}`;
  const when = `${goesOn ? 'at least ' : ''}until ${end}`;
  const cause = `The ${which} ${names.length === 1 ? 'stops' : 'stop'} deploys ${when}.`;
  return { notes: [finding('freeze', { cause, remedy: REMEDIES[command], denies: true })], detail: when };
};
