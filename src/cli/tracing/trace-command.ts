import type { Command } from 'commander';
import { messageOf } from '../../base/errors.ts';
import { Span } from '../../base/tracing.ts';
import { TRACE_NOT_SENT } from '../../contract/tracing.ts';
import type { RunContext } from '../../engine/session/run-context.ts';
import { type Collector, collectorOf } from './collector.ts';

interface TraceFlags {
  otlpEndpoint?: string;
  otlpInsecure?: string;
}

export interface Trace {
  collector: Collector;
  root: Span;
}

/** A run may be delayed by five seconds, which include loading the exporter and leaving the process. */
const EXPORT_MS = 4000;
/** A cancelled job has little time left, and the action needs it to publish the result. */
const EXPORT_AFTER_CANCEL_MS = 1500;

/** `state drift` gives `StateDrift`. */
function spanNameOf(command: Command): string {
  if (!command.parent) return 'tazuna.';
  return spanNameOf(command.parent) + command.name().replace(/(?:^|-)(\w)/g, (_, first: string) => first.toUpperCase());
}

/** Undefined unless the flags name a collector. No variable and no default turns tracing on. */
export function startTrace(command: Command, { file, environment }: RunContext): Trace | undefined {
  const flags = command.optsWithGlobals<TraceFlags & { sync?: boolean; prune?: boolean; atomic?: boolean }>();
  const { otlpEndpoint, otlpInsecure, sync = false, prune = false, atomic = false } = flags;
  if (!otlpEndpoint) return undefined;
  const attributes = {
    'tazuna.yaml.path': file,
    'tazuna.environment': environment,
    ...(command.name() === 'apply' && { 'apply.sync': sync, 'apply.prune': prune, 'apply.atomic': atomic }),
  };
  return {
    collector: collectorOf(otlpEndpoint, otlpInsecure),
    root: new Span({ name: spanNameOf(command), attributes }),
  };
}

/** Sends the trace of a command that has ended and set its exit code. A failure is only a warning. */
export async function sendTrace({ collector, root }: Trace, context: RunContext): Promise<void> {
  const { signal, log } = context;
  const limitMs = signal.aborted ? EXPORT_AFTER_CANCEL_MS : EXPORT_MS;
  let timer: NodeJS.Timeout | undefined;
  const givenUp = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`no answer within ${limitMs / 1000}s`)), limitMs);
    signal.addEventListener('abort', () => reject(signal.reason));
  });
  try {
    await Promise.race([givenUp, import('./otlp.ts').then(({ exportTrace }) => exportTrace(root, collector, context))]);
  } catch (error) {
    log.warn(`${TRACE_NOT_SENT} to ${collector.address}: ${messageOf(error)}`);
    // gRPC cannot close a connection that is still being made, and that would keep the process alive for minutes.
    await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
    process.exit();
  } finally {
    clearTimeout(timer);
  }
}
