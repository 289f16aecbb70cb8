import type { Command } from 'commander';
import type { CheckDocument } from '../../contract/documents.ts';
import {
  refuseSingleTarget,
  withEnvironments,
  withExample,
  withOutput,
  withPolicyFiles,
  withSelection,
} from '../flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

async function fix({ file, environment, output, print, log, redactor, signal }: Terminal): Promise<void> {
  const { fixNames } = await import('../../config/fix-names.ts');
  const { replaceFiles } = await import('../../base/system/replace-files.ts');
  const contents = await fixNames(file, environment, { redactor, signal });
  replaceFiles(contents);
  for (const path of contents.keys()) {
    if (output === 'text') print(`fixed: ${path}`);
    else log.info(`fixed: ${path}`);
  }
}

interface Flags {
  fix?: boolean;
  policyFile?: string[];
  environments?: string[];
}

async function documentOf(terminal: Terminal, { environments, policyFile }: Flags): Promise<CheckDocument> {
  const { file, environment, selection, log } = terminal;
  const { fileNeedsOf } = await import('../../render/file-needs.ts');
  if (!environments) {
    const { checkProject } = await import('../../config/check.ts');
    return checkProject(file, environment, selection, policyFile, fileNeedsOf, terminal);
  }
  const { checkFleet } = await import('../../config/check-fleet.ts');
  const document = await checkFleet(file, environments, selection, policyFile, fileNeedsOf, terminal);
  const unmatched = document.fleet?.unmatched ?? [];
  if (terminal.output !== 'json' && document.ok && unmatched.length > 0)
    log.warn(`No environment of ${file} matches ${unmatched.join(', ')}.`);
  return document;
}

async function check(terminal: Terminal, flags: Flags): Promise<number> {
  if (flags.environments) refuseSingleTarget(terminal);
  if (flags.fix) await fix(terminal);
  const { checkText } = await import('../../report/text/check.ts');
  const { checkMarkdown } = await import('../../report/markdown/check.ts');
  const document = await documentOf(terminal, flags);
  terminal.show(document, { text: checkText, markdown: checkMarkdown });
  return document.ok ? 0 : 1;
}

export function register(program: Command): void {
  const command = withExample(program.command('check'), 'tazuna check -e staging');
  withEnvironments(withOutput(withSelection(withPolicyFiles(command))))
    .description('validate tazuna.yaml, without a cluster')
    .option('--fix', 'first give a name to each manifest that has none')
    .action(inTerminal(check));
}
