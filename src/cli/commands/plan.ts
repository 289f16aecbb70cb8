import { writeFile } from 'node:fs/promises';
import { type Command, Option } from 'commander';
import { messageOf, TazunaError } from '../../base/errors.ts';
import { stringifyJson } from '../../base/json.ts';
import type { SharedPlan } from '../../contract/shared-fingerprints.ts';
import { withExample, withIgnored } from '../flags.ts';
import { applyRequestOf, type PlanFlags, withPlanFlags } from '../run-flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

interface Flags extends PlanFlags {
  out?: string;
  detailedExitcode?: boolean;
  sharedFingerprints?: boolean;
}

/** Flags of `apply` that do not change the plan. They are accepted so that a script can pass both the same flags. */
const IGNORED = ['--allow-destructive', '--auto-rollback', '--atomic', '--timeout <duration>'];

async function plan(terminal: Terminal, flags: Flags): Promise<number> {
  const { withPlanSession } = await import('../plan-session.ts');
  const { document, sharedForms } = await withPlanSession(terminal, flags, (session, { planWithoutApplying }) =>
    planWithoutApplying(session, applyRequestOf(terminal.selection, flags), flags.wait),
  );
  if (flags.out) {
    const text = `${stringifyJson(terminal.redactor.document(document), 2)}\n`;
    await writeFile(flags.out, text).catch((cause: unknown) => {
      const remedy = 'Give --out a file in an existing folder.';
      throw new TazunaError('usage', `the plan cannot be written: ${messageOf(cause)}`, { remedy });
    });
  }
  const shown: SharedPlan = flags.sharedFingerprints
    ? { ...document, sharedFingerprints: sharedForms.list() }
    : document;
  const { planText, planMarkdown } = await import('../pipeline.ts');
  const destructiveAllowed = terminal.preview !== undefined;
  terminal.show(shown, {
    text: (one, options) => planText(one, { ...options, destructiveAllowed }),
    markdown: planMarkdown,
  });
  return flags.detailedExitcode && document.hasChanges ? 2 : 0;
}

export function register(program: Command): void {
  const command = withExample(program.command('plan'), 'tazuna plan -e production --sync --prune --out plan.json');
  withPlanFlags(command)
    .description('show what an apply with the same flags would change; writes nothing to the cluster')
    .option('--out <file>', 'also write the plan as JSON, for `apply --plan`')
    .option('--detailed-exitcode', 'exit with 2 when there are changes')
    // For the action, which records a fleet's plans with them.
    .addOption(new Option('--shared-fingerprints').hideHelp())
    .action(inTerminal(plan));
  withIgnored(command, IGNORED);
}
