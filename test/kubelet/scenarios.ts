// The built engine against a real kubelet. `npm run kubelet` runs these, and `npm test` does not.
import { describe, expect, onTestFinished } from 'vitest';
import type { Loose } from '../support/api.ts';
import { test } from '../support/e2e.ts';
import { deployment, job, secret, type WorkloadOptions } from '../support/objects.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { NODE } from './machine.ts';

const REGISTRY = '127.0.0.1:5000';
const SERVE = 'echo listening; exec httpd -f -p 8080';
const OPEN_PORT = { tcpSocket: { port: 8080 }, periodSeconds: 3, timeoutSeconds: 5 };
const MISSING_PAGE = { httpGet: { port: 8080, path: '/healthz' }, periodSeconds: 3, timeoutSeconds: 5 };

/** A workload's options, with one container that runs `script`. */
function running(script: string, fields: object = {}, podSpec: object = {}): WorkloadOptions {
  const containers = [{ name: 'main', image: `${REGISTRY}/busybox:1`, command: ['sh', '-c', script], ...fields }];
  return { podSpec: { containers, terminationGracePeriodSeconds: 1, automountServiceAccountToken: false, ...podSpec } };
}

function declare(sandbox: Sandbox, objects: Loose[]): string[] {
  sandbox.project({ manifests: [sandbox.kustomization('app', objects)] });
  // Pods that keep crashing would take the processor from the later tests.
  onTestFinished(() => sandbox.api.delete({ apiVersion: 'v1', kind: 'Namespace', name: sandbox.namespace }));
  return ['apply', '--output', 'json'];
}

/** Deploys the workload, expects that to fail, and returns the failed step. */
async function failureOf(sandbox: Sandbox, workload: Loose): Promise<Loose> {
  const { code, json, output } = await sandbox.tazuna(declare(sandbox, [workload]));
  expect([code, json.outcome], output).toEqual([1, 'failed']);
  const step = json.steps.find(({ outcome }: Loose) => outcome === 'failed');
  expect(step.diagnosis.pod).toMatch(/^app-/);
  expect(step.error).toContain(step.diagnosis.reason);
  return step;
}

test('the node is a real kubelet with containerd, on loopback', async ({ sandbox }) => {
  const { nodeInfo, addresses } = (await sandbox.api.get(NODE)).status;
  expect(nodeInfo.containerRuntimeVersion).toMatch(/^containerd:/);
  expect(addresses).toEqual([{ type: 'InternalIP', address: '127.0.0.1' }]);
});

describe('a deploy', () => {
  test('rolls out, and rolls back an upgrade that crashes', async ({ sandbox }) => {
    const app = (script: string): Loose => deployment('app', running(script, { readinessProbe: OPEN_PORT }));
    // A Deployment's log is followed only until it is ready.
    const serve = `echo loading; sleep 15; ${SERVE}`;
    const installed = await sandbox.succeed(declare(sandbox, [app(serve)]));
    expect(installed.output).toMatch(/^app-\S+\/main \| loading$/m);
    expect((await sandbox.live(app(serve))).status.availableReplicas).toBe(1);

    const crash = app('echo starting; sleep 1; echo panic >&2; exit 3');
    const { code, json } = await sandbox.tazuna([...declare(sandbox, [crash]), '--auto-rollback']);
    expect([code, json.rollbacks]).toEqual([1, [{ manifest: 'app', toRevision: 1 }]]);
    const { diagnosis } = json.steps.find(({ outcome }: Loose) => outcome === 'failed');
    expect(diagnosis.reason).toMatch(/^CrashLoopBackOff \(restarts: \d; last: Error, exit code 3\)$/);
    expect([diagnosis.container, diagnosis.logs]).toEqual(['main', ['starting', 'panic']]);
    const { spec, status } = await sandbox.live(crash);
    expect([spec.template.spec.containers[0].command[2], status.replicas, status.readyReplicas]).toEqual([serve, 1, 1]);
  });

  test('waits until a container without a probe has run for five seconds', async ({ sandbox }) => {
    await sandbox.succeed(declare(sandbox, [deployment('app', running(SERVE))]));
    const endedAt = Date.now();

    const [{ status }] = await sandbox.api.list({ apiVersion: 'v1', kind: 'Pod', namespace: sandbox.namespace });
    expect(endedAt - Date.parse(status.containerStatuses[0].state.running.startedAt)).toBeGreaterThanOrEqual(5000);
  });

  // An emulated node can take longer than that to report a second crash, so only the stand-in tests that case.
  test('notices a crash in the first run without a probe, and then waits for ten seconds', async ({ sandbox }) => {
    const script = `[ -e /data/ran ] || { touch /data/ran; sleep 1; exit 3; }; ${SERVE}`;
    const fields = { volumeMounts: [{ name: 'data', mountPath: '/data' }] };
    const workload = deployment('app', running(script, fields, { volumes: [{ name: 'data', emptyDir: {} }] }));
    const { stderr } = await sandbox.succeed(declare(sandbox, [workload]));
    const endedAt = Date.now();

    expect(stderr).toContain('a container without a readiness probe has just crashed');
    const [{ status }] = await sandbox.api.list({ apiVersion: 'v1', kind: 'Pod', namespace: sandbox.namespace });
    const ready = status.conditions.find(({ type }: Loose) => type === 'Ready');
    expect(status.containerStatuses[0].restartCount).toBe(1);
    expect(endedAt - Date.parse(ready.lastTransitionTime)).toBeGreaterThanOrEqual(10_000);
  });

  test('fails a crash in the first run if minReadySeconds outlasts it', async ({ sandbox }) => {
    const workload = deployment('app', { ...running('sleep 3; exit 3'), spec: { minReadySeconds: 60 } });
    expect((await failureOf(sandbox, workload)).diagnosis.reason).toMatch(/^CrashLoopBackOff .*exit code 3/);
  });

  test('names a missing image', async ({ sandbox }) => {
    const { diagnosis } = await failureOf(sandbox, deployment('app', running('', { image: `${REGISTRY}/missing:1` })));
    expect(diagnosis.reason).toMatch(/^(ErrImagePull|ImagePullBackOff): .*missing:1: not found/);
    expect(diagnosis.logs).toEqual([]);
  });

  test('names a missing command', async ({ sandbox }) => {
    const { diagnosis } = await failureOf(sandbox, job('app', running('', { command: ['/nothing'] })));
    expect(diagnosis.reason).toMatch(/^StartError: .*"\/nothing".* no such file/);
  });

  test("names a volume's missing Secret", async ({ sandbox }) => {
    const volumes = [{ name: 'keys', secret: { secretName: 'db' } }];
    const options = running(SERVE, { volumeMounts: [{ name: 'keys', mountPath: '/keys' }] }, { volumes });
    // The kubelet tries again after pauses that double.
    const annotations = { 'werf.io/no-activity-timeout': '20s' };
    const { diagnosis } = await failureOf(sandbox, deployment('app', { ...options, annotations }));
    expect(diagnosis.reason).toBe('FailedMount: MountVolume.SetUp failed for volume "keys" : secret "db" not found');
  });

  test("names a variable's missing Secret, and goes on once it exists", async ({ sandbox }) => {
    const workload = deployment('app', running(SERVE, { envFrom: [{ secretRef: { name: 'db' } }] }));
    const engine = sandbox.spawn(declare(sandbox, [workload]));
    await engine.printed('container main: CreateContainerConfigError: secret "db" not found');
    await sandbox.api.apply(sandbox.placed(secret('db', { password: 'hunter2' })));
    expect((await engine.done).json.outcome).toBe('succeeded');
  });

  test('names a failing readiness probe', async ({ sandbox }) => {
    const { diagnosis } = await failureOf(sandbox, deployment('app', running(SERVE, { readinessProbe: MISSING_PAGE })));
    expect(diagnosis.reason).toBe('Readiness probe failed: HTTP probe failed with statuscode: 404');
    expect(diagnosis.logs).toEqual(['listening']);
  });

  test('names the probe for which a container was killed', async ({ sandbox }) => {
    const { diagnosis } = await failureOf(sandbox, deployment('app', running(SERVE, { startupProbe: MISSING_PAGE })));
    expect(diagnosis.reason).toMatch(/exit code 137\), killed after: Startup probe failed: /);
    expect(diagnosis.logs).toEqual(['listening']);
  });

  test('names an out-of-memory kill', async ({ sandbox }) => {
    const fields = { resources: { limits: { memory: '32Mi' } }, readinessProbe: OPEN_PORT };
    const script = 'echo loading; sleep 1; exec dd if=/dev/zero of=/dev/null bs=200M';
    const { diagnosis } = await failureOf(sandbox, deployment('app', running(script, fields)));
    expect(diagnosis.reason).toMatch(/^CrashLoopBackOff .*last: OOMKilled, exit code 137/);
    expect(diagnosis.logs).toEqual(['loading']);
  });

  test("prints a Job's whole log once, to its unfinished last line", async ({ sandbox }) => {
    const { output } = await sandbox.succeed(declare(sandbox, [job('app', running('seq 300; sleep 2; printf done'))]));
    const lines = [...output.matchAll(/^app-\S+\/main \| (.*)$/gm)].map(([, line]) => line);
    expect(lines).toEqual([...Array.from({ length: 300 }, (_, index) => String(index + 1)), 'done']);
  });

  test("gives a failed Job's exit code and log", async ({ sandbox }) => {
    const { error, diagnosis } = await failureOf(sandbox, job('app', running('echo no such table; exit 2')));
    expect(error).toContain('BackoffLimitExceeded');
    expect([diagnosis.reason, diagnosis.logs]).toEqual(['Error, exit code 2', ['no such table']]);
  });
});
