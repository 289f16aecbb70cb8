import type { Command } from 'commander';
import { TazunaError } from '../../base/errors.ts';
import { commaList, positiveInteger, withExample } from '../flags.ts';
import {
  applyRequestOf,
  type PlanFlags,
  type WriteFlags,
  withGateFlags,
  withPlanFlags,
  withWriteFlags,
} from '../run-flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

interface Flags extends PlanFlags, WriteFlags {
  plan?: string;
  planDigest?: string;
  ifDeployed?: string[];
  autoRollback?: boolean;
  atomic?: boolean;
  pullRequest?: number[];
  approver?: string[];
}

function numberList(text: string, earlier: number[] = []): number[] {
  return [...earlier, ...commaList(text).map(positiveInteger)];
}

async function apply(terminal: Terminal, flags: Flags): Promise<void> {
  if (flags.atomic && !flags.sync) throw new TazunaError('usage', '--atomic needs --sync', { remedy: 'Add --sync.' });
  const { withPlanSession, readReviewFile } = await import('../plan-session.ts');
  const review = flags.plan === undefined ? undefined : await readReviewFile(flags.plan);
  await withPlanSession(terminal, flags, (session, { desiredForApply, runDeployment }) =>
    runDeployment(terminal, session, flags, {
      command: 'apply',
      desiredStateOf: (current) => desiredForApply(current, applyRequestOf(terminal.selection, flags)),
      review,
      digest: flags.planDigest?.trim(),
      ifDeployed: flags.ifDeployed?.filter((commit) => commit !== 'none'),
      commit: flags.commit,
      pullRequests: flags.pullRequest,
      approvers: flags.approver,
      wait: flags.wait,
      atomic: flags.atomic,
      autoRollback: flags.autoRollback,
    }),
  );
}

export function register(program: Command): void {
  const command = withExample(program.command('apply'), 'tazuna apply -e production --sync --prune --plan plan.json');
  withGateFlags(withWriteFlags(withPlanFlags(command)))
    .description('plan under the lock, apply in dependency order, and wait for the rollout')
    .option('--plan <file>', 'refuse any change that this plan file lacks')
    .option('--plan-digest <digest>', 'apply only the plan with this digest, or what is left of it')
    .option('--auto-rollback', 'return a manifest that fails to its last successful revision')
    .option('--atomic', 'record no manifest as succeeded until all have; rolls nothing back')
    .option('--if-deployed <shas>', 'refuse unless these are the deployed and unfinished commits, or "none"', commaList)
    .option('--pull-request <numbers>', 'the pull requests to record with each revision', numberList)
    .option('--approver <names>', 'who to record as their approvers', commaList)
    .action(inTerminal(apply));
}
