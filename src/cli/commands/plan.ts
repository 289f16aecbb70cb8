import { writeFile } from 'node:fs/promises';
import type { Command } from 'commander';
import { messageOf, TazunaError } from '../../base/errors.ts';
import { stringifyJson } from '../../base/json.ts';
import { withExample, withIgnored } from '../flags.ts';
import { applyRequestOf, type PlanFlags, planSessionOptions, withPlanFlags } from '../run-flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

interface Flags extends PlanFlags {
  out?: string;
  detailedExitcode?: boolean;
}

/** Flags of `apply` that do not change the plan, so that one list of flags serves both commands. */
const IGNORED = ['--allow-destructive', '--auto-rollback', '--atomic', '--timeout <duration>'];

async function plan(terminal: Terminal, flags: Flags): Promise<number> {
  const { withSession, desiredForApply, makePlan, planText, planMarkdown } = await import('../pipeline.ts');
  const { document } = await withSession(terminal, planSessionOptions(flags), async (session) =>
    makePlan(session, await desiredForApply(session, applyRequestOf(flags)), { willApply: false, wait: flags.wait }),
  );
  if (flags.out) {
    await writeFile(flags.out, `${stringifyJson(terminal.redactor.document(document), 2)}\n`).catch(
      (cause: unknown) => {
        throw new TazunaError('usage', `the plan cannot be written: ${messageOf(cause)}`, {
          remedy: 'Give --out a file in an existing folder.',
        });
      },
    );
  }
  terminal.show(document, { text: planText, markdown: planMarkdown });
  return flags.detailedExitcode && document.hasChanges ? 2 : 0;
}

export function register(program: Command): void {
  const command = withPlanFlags(
    withExample(program.command('plan'), 'tazuna plan -e production --sync --prune --out plan.json'),
  )
    .description('show what an apply with the same flags would change; writes nothing to the cluster')
    .option('--out <file>', 'also write the plan as JSON, for `apply --plan`')
    .option('--detailed-exitcode', 'exit with 2 when there are changes')
    .action((flags: Flags) => inTerminal(command, (terminal) => plan(terminal, flags)));
  withIgnored(command, IGNORED);
}
