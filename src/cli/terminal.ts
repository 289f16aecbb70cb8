import type { Command } from 'commander';
import { reportOf, TazunaError } from '../base/errors.ts';
import { stringifyJson } from '../base/json.ts';
import { PREVIEW_NAME } from '../config/preview.ts';
import { DOCUMENT_FORMAT, type EngineDocument, type ErrorDocument } from '../contract/documents.ts';
import type { RunContext } from '../engine/session/run-context.ts';
import { errorText } from '../report/text/error.ts';
import { Redactor } from '../secrets/redaction/redactor.ts';
import type { OutputFormat } from './flags.ts';
import { createTerminalLog } from './terminal-log.ts';
import { sendTrace, startTrace, type Trace } from './tracing/trace-command.ts';

interface GlobalFlags {
  filePath: string;
  environment?: string;
  /** True if the flag has no value. */
  preview?: string | true;
  tags?: string[];
  only?: string[];
  logLevel: string;
  kubeconfig?: string;
  context?: string;
  color: 'auto' | 'on' | 'off';
  output?: OutputFormat;
}

interface Views<T> {
  text(document: T, options: { color: boolean }): string;
  markdown(document: T, options: { limit: number }): string;
}

/** One run of a command: its global flags, and the only functions that write to standard output. */
export interface Terminal extends RunContext {
  output: OutputFormat;
  print(text: string): void;
  /** Only for what the user asked to see in clear: `build`, `secret` and a `stdout` output. */
  printUnredacted(data: string | Uint8Array): void;
  /** Prints a document in the format that `--output` names. */
  show<T extends EngineDocument>(document: T, views: Views<T>): void;
}

/** How long a cancelled run may clean up. GitHub's runner sends its next signal after 7.5 s. */
const SHUTDOWN_MS = 7000;
/** The size limit of a GitHub job summary. */
const MARKDOWN_LIMIT = 1_000_000;

function abortOnSignals(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(name, () => {
      controller.abort(
        new TazunaError('cancelled', `stopped by ${name}`, { remedy: 'Run the command again to finish.' }),
      );
      setTimeout(() => process.exit(1), SHUTDOWN_MS).unref();
    });
  }
  return controller.signal;
}

function writeLine(stream: NodeJS.WriteStream, text: string): void {
  if (text) stream.write(text.endsWith('\n') ? text : `${text}\n`);
}

function isTerminal(stream: NodeJS.WriteStream): boolean {
  return Boolean(stream.isTTY) && process.env.TERM !== 'dumb';
}

/**
 * Makes a commander action of `body`, which gets the command's arguments and flags and may return an exit code.
 * Whatever it throws is reported, with exit code 1.
 */
export function inTerminal<Args extends unknown[]>(
  body: (terminal: Terminal, ...args: Args) => Promise<unknown>,
): (this: Command, ...args: Args) => Promise<void> {
  return function (...args) {
    return runCommand(this, (terminal) => body(terminal, ...args));
  };
}

function usesColor({ color }: GlobalFlags, stream: NodeJS.WriteStream): boolean {
  return color === 'on' || (color === 'auto' && isTerminal(stream) && !process.env.NO_COLOR);
}

function formatDocument<T>(document: T, views: Views<T>, flags: GlobalFlags): string {
  if (flags.output === 'json') return stringifyJson(document, 2);
  if (flags.output === 'markdown') return views.markdown(document, { limit: MARKDOWN_LIMIT });
  return views.text(document, { color: usesColor(flags, process.stdout) });
}

function printError(thrown: unknown, { log, redactor, signal }: Terminal, color: boolean, asJson: boolean): void {
  if (thrown instanceof Error && !(thrown instanceof TazunaError)) log.debug(thrown.stack ?? '');
  const error = reportOf(signal.aborted ? signal.reason : thrown);
  const document: ErrorDocument = redactor.document({ formatVersion: DOCUMENT_FORMAT, kind: 'error', error });
  if (asJson) writeLine(process.stdout, stringifyJson(document, 2));
  writeLine(process.stderr, errorText(document.error, { color }));
}

/** Only `rbac` takes the flag without a name. */
function checkPreviewFlag(command: Command, { preview }: GlobalFlags): void {
  if (preview === undefined || (preview === true ? command.name() === 'rbac' : PREVIEW_NAME.test(preview))) return;
  throw new TazunaError('usage', "--preview needs a pull request's preview", {
    remedy: 'Write pr- and its number, as in --preview pr-12.',
  });
}

async function runCommand(command: Command, body: (terminal: Terminal) => Promise<unknown>): Promise<void> {
  const flags = command.optsWithGlobals<GlobalFlags>();
  const { env, stdout, stderr } = process;
  const output = flags.output ?? 'text';
  const level = (['debug', 'warn', 'error'] as const).find((name) => name === flags.logLevel.toLowerCase()) ?? 'info';
  const redactor = new Redactor();
  const color = usesColor(flags, stderr);
  const log = createTerminalLog({ stream: stderr, level, color, live: isTerminal(stderr), redactor });
  // A reader that leaves early, such as `head`, must not stop an apply halfway.
  for (const stream of [stdout, stderr]) stream.on('error', () => {});

  let shown = false;
  const terminal: Terminal = {
    file: flags.filePath,
    environment: flags.environment || undefined,
    preview: flags.preview === true ? undefined : flags.preview,
    selection: { tags: flags.tags ?? [], only: flags.only ?? [] },
    kubeconfig: flags.kubeconfig,
    context: flags.context,
    output,
    env,
    log,
    redactor,
    signal: abortOnSignals(),
    print: (text) => writeLine(stdout, redactor.text(text)),
    printUnredacted: (data) => void stdout.write(data),
    show<T extends EngineDocument>(document: T, views: Views<T>): void {
      writeLine(stdout, formatDocument(redactor.document(document), views, flags));
      shown = true;
    },
  };

  let trace: Trace | undefined;
  try {
    trace = startTrace(command, terminal);
    checkPreviewFlag(command, flags);
    const code = await (trace ? trace.root.cover(() => body(terminal)) : body(terminal));
    if (code === 1) trace?.root.fail('exit code 1');
    process.exitCode = typeof code === 'number' ? code : 0;
    log.close();
  } catch (thrown) {
    log.close();
    printError(thrown, terminal, color, output === 'json' && !shown);
    trace?.root.fail(terminal.signal.aborted ? terminal.signal.reason : thrown);
    process.exitCode = 1;
  }
  if (trace) await sendTrace(trace, terminal);
}
