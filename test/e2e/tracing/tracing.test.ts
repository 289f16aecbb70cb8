import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { fileURLToPath } from 'node:url';
import { status } from '@grpc/grpc-js';
import { expect } from 'vitest';
import { issueLoopbackCertificate } from '../../support/certificates.ts';
import { type ReceivedSpan, startCollector } from '../../support/collector.ts';
import { freePort } from '../../support/daemon.ts';
import { configMap, deployment, secret } from '../../support/objects.ts';
import { test } from '../action/scenario.ts';
import { liveLease } from '../faults/stored-state.ts';

const PASSWORD = 'canary-7f3a9c1e5b';
const TOKEN = 'header-canary-41d8';
const CALLER = { trace: 'ab'.repeat(16), id: 'cd'.repeat(8) };

/** Each span as the names of its ancestors and its own, with its object and a `!` for an error. */
function pathsOf(spans: ReceivedSpan[]): string[] {
  const pathOf = (span: ReceivedSpan): string => {
    const parent = spans.find(({ id }) => id === span.parent);
    if (parent) expect([span.start >= parent.start, span.end <= parent.end], span.name).toEqual([true, true]);
    const object = span.attributes['object.name'];
    const own = `${span.name}${object ? `(${object})` : ''}${span.error === undefined ? '' : '!'}`;
    return parent ? `${pathOf(parent)} ${own}` : own;
  };
  return [...new Set(spans.map(pathOf))].sort();
}

test.concurrent('a run is one tree of spans, with its errors and no secret', async ({ sandbox, onTestFinished }) => {
  const collector = await startCollector();
  onTestFinished(collector.stop);
  const traced = ['--sync', '--prune', '--otlp-endpoint', collector.address];
  const deploys = (...objects: unknown[]) => sandbox.project({ manifests: [sandbox.kustomization('app', objects)] });

  deploys(deployment('api'), configMap('old'));
  const env = { TRACEPARENT: `00-${CALLER.trace}-${CALLER.id}-01`, OTEL_EXPORTER_OTLP_HEADERS: `x-key=${TOKEN}` };
  const applied = await sandbox.succeed(['--otlp-insecure', 'apply', ...traced, '-l', 'debug'], { env });
  expect(applied.output).not.toContain(TOKEN);
  expect(collector.requests.map(({ headers }) => headers.get('x-key'))).toEqual([[TOKEN]]);
  const spans = collector.take();
  const manifest = 'tazuna.Apply tazuna.ApplyToCluster Kustomize.Apply';
  expect(pathsOf(spans)).toEqual(
    expect.arrayContaining([
      'tazuna.Apply Kustomize.Build',
      'tazuna.Apply tazuna.MakePlan',
      'tazuna.Apply tazuna.RunChecks',
      'tazuna.Apply Wait.Lock',
      `${manifest} Manifest.Begin`,
      `${manifest} Object.Write(api)`,
      `${manifest} Object.Write(old)`,
      `${manifest} Wait.Ready(api)`,
      `${manifest} Manifest.Commit`,
    ]),
  );
  expect(new Set(spans.map(({ trace, service, error }) => `${trace} ${service} ${error}`))).toEqual(
    new Set([`${CALLER.trace} tazuna undefined`]),
  );
  const named = (wanted: string) => spans.find(({ name }) => name === wanted);
  expect(named('tazuna.Apply')).toMatchObject({ parent: CALLER.id, tracer: 'tazuna/runner' });
  expect(named('tazuna.Apply')?.start).toBeGreaterThan(Date.now() - 600_000);
  expect(named('tazuna.Apply')?.attributes).toEqual({
    ...{ 'tazuna.yaml.path': 'tazuna.yaml', 'manifests.count': 1 },
    ...{ 'apply.sync': true, 'apply.prune': true, 'apply.atomic': false },
  });
  expect(named('Kustomize.Apply')).toMatchObject({
    tracer: 'tazuna/manager',
    attributes: { 'manifest.name': 'app', 'manifest.type': 'kustomize', 'manifest.path': 'app' },
  });

  // The Build span has ended, with the manifest's folder in it, by the time that the Secret's value is known.
  const failing = [deployment('api', { image: 'testbed/crash' }), secret('db', { password: PASSWORD })];
  sandbox.project({ manifests: [sandbox.kustomization(PASSWORD, failing, { name: 'app' })] });
  expect((await sandbox.tazuna(['apply', ...traced, '--auto-rollback'])).code).toBe(1);
  expect(Buffer.concat(collector.requests.map(({ bytes }) => bytes)).includes(PASSWORD)).toBe(false);
  const failed = collector.take();
  expect(failed.find(({ name }) => name === 'Kustomize.Build')?.attributes['manifest.path']).toBe('(hidden)');
  expect(failed.find(({ name }) => name === 'tazuna.Apply')).toMatchObject({
    parent: '',
    error: expect.stringContaining('manifest app'),
  });
  expect(pathsOf(failed)).toEqual(
    expect.arrayContaining([
      'tazuna.Apply! tazuna.ApplyToCluster! Kustomize.Apply! Object.Write(api)',
      'tazuna.Apply! tazuna.ApplyToCluster! Kustomize.Apply! Wait.Ready(api)!',
      'tazuna.Apply! tazuna.ApplyToCluster Kustomize.Apply Wait.Ready(api)',
    ]),
  );

  await sandbox.succeed(['destroy', '--force', ...traced.slice(2)], { env: { TAZUNA_DESTROY_EXECUTABLE: '1' } });
  expect(pathsOf(collector.take())).toContain(
    'tazuna.Destroy tazuna.ApplyToCluster Kustomize.Destroy Object.Prune(api) Wait.Absent(api)',
  );

  const drift = ['state', 'drift', ...traced.slice(2)];
  await sandbox.succeed(drift, { env: { TRACEPARENT: `00-${CALLER.trace}-${CALLER.id}-00` } });
  expect(collector.requests).toEqual([]);
  await sandbox.succeed(drift, { env: { TRACEPARENT: 'nonsense' } });
  expect(collector.take()).toMatchObject([{ name: 'tazuna.StateDrift', parent: '' }]);
});

test.concurrent('without the flag, nothing of OpenTelemetry is loaded or sent', async ({ sandbox, onTestFinished }) => {
  const collector = await startCollector({ tls: await issueLoopbackCertificate(sandbox.testbed.authority) });
  onTestFinished(collector.stop);
  sandbox.project({ manifests: [] });
  sandbox.write({
    'loads.cjs': `require('node:module').registerHooks({
      load: (url, context, next) => (console.error('loads ' + url), next(url, context)) });`,
  });
  const env = {
    NODE_OPTIONS: '--require ./loads.cjs',
    OTEL_EXPORTER_OTLP_ENDPOINT: `https://localhost:${collector.port}`,
    OTEL_EXPORTER_OTLP_CERTIFICATE: sandbox.testbed.authority.certFile,
  };
  const loadsLibraries = async (args: string[]) => {
    const { stderr } = await sandbox.succeed(args, { env });
    const files = [...stderr.matchAll(/^loads (file:.*)$/gm)].map(([, url = '']) => fileURLToPath(url));
    return files.some((file) => /node_modules\/@(opentelemetry|grpc)\//.test(readFileSync(file, 'utf8')));
  };

  expect([await loadsLibraries(['check']), await loadsLibraries(['plan'])]).toEqual([false, false]);
  expect(collector.requests).toEqual([]);

  const overTls = ['check', `--otlp-endpoint=localhost:${collector.port}`, '--otlp-insecure=false'];
  expect(await loadsLibraries(overTls)).toBe(true);
  expect(pathsOf(collector.take())).toEqual(['tazuna.Check']);
});

// Loading the exporter counts toward the deadlines of the next two tests, and a busy machine can use up their margin.
const ON_A_DEADLINE = { retry: 2 };

test.concurrent(
  'a collector that fails costs a warning and at most five seconds',
  ON_A_DEADLINE,
  async ({ sandbox, onTestFinished }) => {
    const silent = await startCollector({ answer: () => {} });
    const quoting = await startCollector({
      answer: (reply, headers) => reply({ code: status.UNAUTHENTICATED, details: `bad key ${headers.get('x-key')}` }),
    });
    const noHandshake = createServer((socket) => socket.on('error', () => {}).resume()).listen(0, '127.0.0.1');
    await once(noHandshake, 'listening');
    onTestFinished(() => void [silent.stop(), quoting.stop(), noHandshake.close()]);
    sandbox.project({ manifests: [] });

    const cases = [
      [`127.0.0.1:${await freePort()}`, TOKEN, 'ECONNREFUSED'],
      [silent.address, TOKEN, 'no answer within'],
      [`https://localhost:${(noHandshake.address() as AddressInfo).port}`, TOKEN, 'no answer within'],
      [quoting.address, TOKEN, 'UNAUTHENTICATED'],
      [quoting.address, `${TOKEN}%0Aé`, 'OTEL_EXPORTER_OTLP_HEADERS is not valid'],
    ] as const;
    for (const [endpoint, key, reason] of cases) {
      const env = { OTEL_EXPORTER_OTLP_HEADERS: `x-key=${key}` };
      const run = sandbox.spawn(['check', '-o', 'json', '--otlp-endpoint', endpoint], { env });
      await run.printed('"ok"');
      const finished = Date.now();
      const { code, json, stderr } = await run.done;
      expect(Date.now() - finished).toBeLessThan(5000);
      expect([code, json.ok, stderr]).toEqual([0, true, expect.stringMatching(`^warning: The trace .*${reason}`)]);
      expect(stderr).not.toContain(TOKEN);
    }
  },
);

test.concurrent(
  'a cancelled run frees its lock before it sends the trace',
  ON_A_DEADLINE,
  async ({ sandbox, onTestFinished }) => {
    const holders: Promise<unknown>[] = [];
    const collector = await startCollector({
      answer: () => holders.push(liveLease(sandbox).then(({ spec }) => spec.holderIdentity)),
    });
    onTestFinished(collector.stop);
    sandbox.project({ manifests: [sandbox.kustomization('app', [deployment('slow', { delayMs: 600_000 })])] });
    const run = sandbox.spawn(['apply', '--otlp-endpoint', collector.address]);
    await run.printed('waiting for');

    run.child.kill('SIGTERM');

    expect((await run.done).code).toBe(1);
    expect(await Promise.all(holders)).toEqual([undefined]);
    expect(pathsOf(collector.take())).toContain(
      'tazuna.Apply! tazuna.ApplyToCluster! Kustomize.Apply! Wait.Ready(slow)!',
    );
  },
);

test.concurrent('the action traces, and waits for a silent collector once', async ({ scenario, onTestFinished }) => {
  const [collector, silent] = await Promise.all([startCollector(), startCollector({ answer: () => {} })]);
  onTestFinished(() => void [collector.stop(), silent.stop()]);
  const rootsOf = (spans: ReceivedSpan[]) => spans.filter(({ parent }) => !parent).map(({ name }) => name);
  const push = scenario.repository.push({});
  const deploy = (endpoint: string) =>
    scenario.passes(push, { inputs: { 'require-reviewed-plan': 'false', 'otlp-endpoint': endpoint } });

  await deploy(collector.address);
  expect(rootsOf(collector.take())).toEqual(['tazuna.Plan', 'tazuna.Apply']);

  expect((await deploy(silent.address)).log).toContain('The trace could not be sent');
  expect(rootsOf(silent.take())).toEqual(['tazuna.Plan']);
});
