// Flags that several commands share.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { DURATION_FORM, parseTimeout } from '../model/duration.ts';

export function withExample(command: Command, ...lines: string[]): Command {
  return command.addHelpText('after', `\nExample:\n${lines.map((line) => `  ${line}`).join('\n')}`);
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

export interface SelectionFlags {
  tags?: string[];
  only?: string[];
}

export function withSelection(command: Command): Command {
  return command
    .option('-t, --tags <tags>', 'only manifests with one of these tags', commaList)
    .option('--only <names>', 'only these manifests', commaList);
}

export type OutputFormat = 'text' | 'json' | 'markdown';

export function withOutput(command: Command): Command {
  const formats: OutputFormat[] = ['text', 'json', 'markdown'];
  return command.addOption(new Option('-o, --output <format>', 'what to print').choices(formats).default('text'));
}
