import { expect, test } from 'vitest';
import { collectorOf } from '../../src/cli/tracing/collector.ts';

test.for([
  ['otel:4317', undefined, 'otel:4317', false],
  ['otel:4317', 'F', 'otel:4317', true],
  ['[::1]:4317', 'true', '[::1]:4317', false],
  [' HTTPS://Otel.example/ ', undefined, 'otel.example:443', true],
  ['http://otel', undefined, 'otel:80', false],
] as const)('%s with --otlp-insecure=%s is %s, TLS %s', ([endpoint, insecure, address, tls]) => {
  expect(collectorOf(endpoint, insecure)).toEqual({ address, tls });
});

test.for([
  ' ',
  'otel',
  ':4317',
  'otel:0',
  'otel:70000',
  'https://otel/v1/traces',
  'https://me:hunter2@otel',
  'dns://a:1',
])('"%s" is refused, and not repeated', (endpoint) => {
  expect(() => collectorOf(endpoint)).toThrow(/^otlp-endpoint is not the address of an OTLP\/gRPC collector$/);
});

test('a wish for TLS is never dropped', () => {
  expect(() => collectorOf('otel:4317', 'no')).toThrow('--otlp-insecure is "no"');
  expect(() => collectorOf('http://otel:4317', 'false')).toThrow('asks for TLS');
});
