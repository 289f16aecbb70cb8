import type { Command } from 'commander';
import { withExample, withOutput, withPolicyFiles, withSelection } from '../flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

async function fix({ file, environment, output, print, log }: Terminal): Promise<void> {
  const { fixNames } = await import('../../config/fix-names.ts');
  const { replaceFiles } = await import('../../base/system/replace-files.ts');
  const contents = await fixNames(file, environment);
  replaceFiles(contents);
  for (const path of contents.keys()) {
    if (output === 'text') print(`fixed: ${path}`);
    else log.info(`fixed: ${path}`);
  }
}

async function check(terminal: Terminal, flags: { fix?: boolean; policyFile?: string[] }): Promise<number> {
  if (flags.fix) await fix(terminal);
  const { checkProject } = await import('../../config/check.ts');
  const { checkText } = await import('../../report/text/check.ts');
  const { checkMarkdown } = await import('../../report/markdown/check.ts');
  const { fileNeedsOf } = await import('../../render/file-needs.ts');
  const { file, environment, selection } = terminal;
  const document = await checkProject(file, environment, selection, flags.policyFile, fileNeedsOf);
  terminal.show(document, { text: checkText, markdown: checkMarkdown });
  return document.ok ? 0 : 1;
}

export function register(program: Command): void {
  withExample(withOutput(withSelection(withPolicyFiles(program.command('check')))), 'tazuna check -e staging')
    .description('validate tazuna.yaml, without a cluster')
    .option('--fix', 'first give a name to each manifest that has none')
    .action(inTerminal(check));
}
