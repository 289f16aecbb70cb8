// The only file that imports OpenTelemetry. It is loaded when a traced run has ended.

import { credentials, type ServiceError, status } from '@grpc/grpc-js';
import { type Context, ROOT_CONTEXT, SpanStatusCode, trace } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-grpc';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, type ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { asyncNoop, chunk, mapValues, noop } from 'es-toolkit';
import { shorten } from '../../base/printable.ts';
import type { Span } from '../../base/tracing.ts';
import { VERSION } from '../../base/version.ts';
import type { RunContext } from '../../engine/session/run-context.ts';
import type { Redactor } from '../../secrets/redaction/redactor.ts';
import type { Collector } from './collector.ts';

/** With these limits, a request stays under the 4 MiB that collectors accept by default. */
const SPANS_PER_REQUEST = 256;
const LONGEST_ERROR = 2000;

const TRACEPARENT = /^00-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})$/;
/** The failures that gRPC describes itself. Any other text is the collector's, and may quote a header. */
const LOCAL_FAILURE = /^(No connection established|Name resolution failed)/;

/** As W3C Trace Context says, a value that is not valid starts a new trace. */
function callerOf(traceparent = ''): Context {
  const [, traceId, spanId, flags = ''] = TRACEPARENT.exec(traceparent.trim()) ?? [];
  if (!traceId || !spanId) return ROOT_CONTEXT;
  return trace.setSpanContext(ROOT_CONTEXT, {
    traceId,
    spanId,
    traceFlags: Number.parseInt(flags, 16),
    isRemote: true,
  });
}

/** Redacts before the SDK sees anything, because its length limits could cut a secret in half. */
function sampledSpans(root: Span, caller: Context, redactor: Redactor): ReadableSpan[] {
  const spans: ReadableSpan[] = [];
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ 'service.name': 'tazuna', 'service.version': VERSION }),
    spanProcessors: [
      {
        onStart: noop,
        onEnd: (span: ReadableSpan): number => spans.push(span),
        forceFlush: asyncNoop,
        shutdown: asyncNoop,
      },
    ],
  });
  const replay = (recorded: Span, parent: Context, parentEnd: number): void => {
    const { name, tracer, startedAt, endedAt = parentEnd, error } = recorded;
    const attributes = mapValues(recorded.attributes, (value) =>
      typeof value === 'string' ? redactor.name(value) : value,
    );
    const span = provider.getTracer(tracer).startSpan(name, { attributes, startTime: timeOf(startedAt) }, parent);
    if (error !== undefined) {
      const message = shorten(redactor.text(error), LONGEST_ERROR);
      span.recordException(message, timeOf(endedAt));
      span.setStatus({ code: SpanStatusCode.ERROR, message });
    }
    span.end(timeOf(endedAt));
    for (const child of recorded.children) replay(child, trace.setSpan(parent, span), endedAt);
  };
  replay(root, caller, performance.now());
  return spans;
}

function timeOf(reading: number): number {
  return performance.timeOrigin + reading;
}

/** The exporter reads headers and certificates from the standard variables. */
function openExporter({ address, tls }: Collector): OTLPTraceExporter {
  try {
    // With `http://`, the exporter would drop port 80 from the address and gRPC would then use 443.
    const url = `https://${address}`;
    return new OTLPTraceExporter({ url, credentials: tls ? undefined : credentials.createInsecure() });
  } catch {
    // gRPC's message quotes the header.
    throw new Error('OTEL_EXPORTER_OTLP_HEADERS is not valid. Write NAME=VALUE pairs in ASCII, separated by commas.');
  }
}

function failureOf({ code = status.UNKNOWN, details = '' }: Partial<ServiceError> = {}): Error {
  return new Error(LOCAL_FAILURE.test(details) ? details : `gRPC status ${status[code]}`);
}

/** Rejects with a message that holds no header. */
export async function exportTrace(root: Span, collector: Collector, { env, redactor }: RunContext): Promise<void> {
  const exporter = openExporter(collector);
  for (const spans of chunk(sampledSpans(root, callerOf(env.TRACEPARENT), redactor), SPANS_PER_REQUEST)) {
    await new Promise<void>((resolve, reject) => {
      exporter.export(spans, ({ error }) => (error ? reject(failureOf(error)) : resolve()));
    });
  }
  await exporter.shutdown();
}
