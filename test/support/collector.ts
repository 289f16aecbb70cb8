// An OTLP/gRPC trace collector on loopback: a real gRPC server, which decodes the requests with protobufjs.
import { promisify } from 'node:util';
import { type Metadata, Server, ServerCredentials, type ServerUnaryCall, type sendUnaryData } from '@grpc/grpc-js';
import protobuf from 'protobufjs';
import type { Loose } from './api.ts';
import type { KeyPair } from './certificates.ts';

/** The fields that the tests read, with the numbers that OTLP gives them. */
const REQUEST = protobuf
  .parse(`syntax = "proto3";
    message Request { repeated ResourceSpans resources = 1; }
    message ResourceSpans { Resource resource = 1; repeated ScopeSpans scopes = 2; }
    message Resource { repeated Attribute attributes = 1; }
    message ScopeSpans { Scope scope = 1; repeated Span spans = 2; }
    message Scope { string name = 1; }
    message Span {
      bytes trace = 1; bytes id = 2; bytes parent = 4; string name = 5; fixed64 start = 7; fixed64 end = 8;
      repeated Attribute attributes = 9; Status status = 15;
    }
    message Status { string message = 2; int32 code = 3; }
    message Attribute { string key = 1; Value value = 2; }
    message Value { oneof value { string text = 1; bool flag = 2; int64 count = 3; } }`)
  .root.lookupType('Request');
const STATUS_ERROR = 2;

export interface ReceivedSpan {
  trace: string;
  id: string;
  parent: string;
  name: string;
  tracer: string;
  service: unknown;
  /** Milliseconds since the epoch. */
  start: number;
  end: number;
  attributes: Record<string, unknown>;
  error?: string;
}

interface CollectorOptions {
  tls?: KeyPair;
  /** Answers in place of the collector, or never. */
  answer?(reply: sendUnaryData<Buffer>, headers: Metadata): void;
}

const hex = (bytes: Uint8Array = new Uint8Array()) => Buffer.from(bytes).toString('hex');
const attributesOf = (list: Loose[]) =>
  Object.fromEntries(list.map(({ key, value }) => [key, value.text ?? value.flag ?? value.count]));

function spansOf(request: Buffer): ReceivedSpan[] {
  const { resources } = REQUEST.toObject(REQUEST.decode(request), { longs: Number, arrays: true });
  return resources.flatMap(({ resource, scopes }: Loose) =>
    scopes.flatMap(({ scope, spans }: Loose) =>
      spans.map((span: Loose) => ({
        trace: hex(span.trace),
        id: hex(span.id),
        parent: hex(span.parent),
        name: span.name,
        tracer: scope.name,
        service: attributesOf(resource.attributes)['service.name'],
        start: span.start / 1e6,
        end: span.end / 1e6,
        attributes: attributesOf(span.attributes),
        error: span.status?.code === STATUS_ERROR ? span.status.message : undefined,
      })),
    ),
  );
}

export async function startCollector({ tls, answer }: CollectorOptions = {}) {
  const requests: { bytes: Buffer; headers: Metadata; receivedAt: number }[] = [];
  const server = new Server();
  const same = (bytes: Buffer) => bytes;
  const receive = ({ request, metadata }: ServerUnaryCall<Buffer, Buffer>, reply: sendUnaryData<Buffer>) => {
    requests.push({ bytes: request, headers: metadata, receivedAt: Date.now() });
    if (answer) answer(reply, metadata);
    else reply(null, Buffer.alloc(0));
  };
  server.register('/opentelemetry.proto.collector.trace.v1.TraceService/Export', receive, same, same, 'unary');
  const credentials = tls
    ? ServerCredentials.createSsl(null, [{ cert_chain: Buffer.from(tls.cert), private_key: Buffer.from(tls.key) }])
    : ServerCredentials.createInsecure();
  const port = await promisify(server.bindAsync).call(server, '127.0.0.1:0', credentials);
  return {
    port,
    address: `127.0.0.1:${port}`,
    requests,
    /** The spans that have arrived since the last call. */
    take: () => requests.splice(0).flatMap(({ bytes }) => spansOf(bytes)),
    stop: () => server.forceShutdown(),
  };
}
