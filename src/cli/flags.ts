import { type Command, InvalidArgumentError, Option } from 'commander';
import { DURATION_FORM, parseTimeout } from '../base/duration.ts';
import { TazunaError } from '../base/errors.ts';

export function withExample(command: Command, example: string): Command {
  return command.addHelpText('after', `\nExample:\n  ${example}`);
}

/** Accepts flags that have no effect here, and keeps them out of the help. */
export function withIgnored(command: Command, flags: string[]): Command {
  for (const flag of flags) command.addOption(new Option(flag).hideHelp());
  return command;
}

/** For a flag that takes a comma-separated list and may be repeated. */
export function commaList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((item) => item.trim())].filter(Boolean);
}

export function durationMs(text: string): number {
  const ms = parseTimeout(text);
  if (!ms) throw new InvalidArgumentError(`Give ${DURATION_FORM}.`);
  return ms;
}

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a whole number, 1 or more.');
  return Number(text);
}

export function withSelection(command: Command): Command {
  return command
    .option('-t, --tags <tags>', 'only manifests with one of these tags', commaList)
    .option('--only <names>', 'only these manifests', commaList);
}

/** The command must also call `refuseSingleTarget`. */
export function withEnvironments(command: Command): Command {
  const description = 'take each environment that these names or globs select; !GLOB leaves some out';
  return command.option('--environments <names>', description, (text, earlier?: string[]) => {
    const patterns = commaList(text.replaceAll('\n', ','), earlier);
    if (patterns.length === 0) throw new InvalidArgumentError("Give names or globs, such as '*'.");
    return patterns;
  });
}

export function refuseSingleTarget({ environment, context }: { environment?: string; context?: string }): void {
  if (!environment && !context) return;
  throw new TazunaError('usage', `--environments cannot be used with ${environment ? '--environment' : '--context'}`, {
    remedy: 'Remove one of them. Each environment takes its context from spec.environments.NAME.context.',
  });
}

export type OutputFormat = 'text' | 'json' | 'markdown';

export function outputOption(): Option {
  const formats: OutputFormat[] = ['text', 'json', 'markdown'];
  return new Option('-o, --output <format>', 'what to print').choices(formats).default('text');
}

export function withOutput(command: Command): Command {
  return command.addOption(outputOption());
}

export function withPolicyFiles(command: Command): Command {
  const add = (path: string, earlier: string[] = []): string[] => [...earlier, path];
  return command.option('--policy-file <file>', 'also apply the policies in this file; repeatable', add);
}
