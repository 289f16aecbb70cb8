import { describe, expect } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import {
  claim,
  configMap,
  container,
  daemonSet,
  deployment,
  job,
  pod,
  secret,
  statefulSet,
} from '../../support/objects.ts';
import { failureOf } from '../kube/client-fixture.ts';
import { test } from './tracker-fixture.ts';

describe.concurrent('workloads', () => {
  test.for([deployment, statefulSet, daemonSet, job, pod].map((build) => [build.name, build] as const))(
    'a %s is awaited until its pods are ready',
    async ([, build], { sandbox, waiter }) => {
      let done = false;
      const wait = waiter.deploy(build('app', { image: 'testbed/gated:gate', logs: ['starting'] })).then(() => {
        done = true;
      });
      await eventually('its log', () => waiter.lines.some((line) => /^app.*\/main \| starting$/.test(line)));
      expect([done, waiter.waits.size]).toEqual([false, 1]);

      await sandbox.api.apply(sandbox.placed(configMap('gate')));
      await wait;
      expect([waiter.lines.length, waiter.waits.size]).toEqual([1, 0]);
    },
  );

  test.for([deployment, statefulSet, daemonSet].map((build) => [build.name, build] as const))(
    'a crash loop fails a %s, with the pod, its events and its log',
    async ([, build], { waiter }) => {
      const { message, diagnosis } = await failureOf(
        waiter.deploy(build('app', { image: 'testbed/crash', logs: ['panic'] })),
      );
      expect(message).toMatch(/app failed: pod app-\S+, container main: CrashLoopBackOff .*exit code 1/);
      expect(diagnosis).toMatchObject({ pod: expect.stringMatching(/^app-/), container: 'main', logs: ['panic'] });
      expect(diagnosis?.events.join('\n')).toContain('BackOff: Back-off restarting failed container main');
    },
  );

  test.for([deployment, daemonSet].map((build) => [build.name, build] as const))(
    "a bad image fails a %s, and the broken revision's pods do not fail its repair",
    async ([, build], { sandbox, waiter }) => {
      const { diagnosis } = await failureOf(waiter.deploy(build('app', { image: 'testbed/missing' })));
      expect(diagnosis?.reason).toMatch(/^(ErrImagePull|ImagePullBackOff): .*testbed\/missing/);

      const annotations = { 'werf.io/failures-allowed-per-replica': '0' };
      await waiter.deploy(build('app', { annotations, delayMs: 500 }));
      expect((await sandbox.live(build('app'))).status.observedGeneration).toBeGreaterThan(1);
    },
  );

  test('each replica may restart as often as the annotation allows, and no more', async ({ waiter }) => {
    const annotations = { 'werf.io/failures-allowed-per-replica': '2' };
    const [, { message }] = await Promise.all([
      waiter.deploy(deployment('within', { annotations, replicas: 2, image: 'testbed/flaky:2' })),
      failureOf(waiter.deploy(deployment('beyond', { annotations, replicas: 2, image: 'testbed/flaky:4' }))),
    ]);
    expect(message).toMatch(/beyond failed: pod beyond-/);
  });

  test('a failing readiness probe counts only after its grace period', async ({ waiter }) => {
    const annotations = { 'werf.io/ignore-readiness-probe-fails-for-main': '0s' };
    const [impatient, patient] = await Promise.all([
      failureOf(waiter.deploy(deployment('a', { annotations, image: 'testbed/unhealthy' }))),
      failureOf(waiter.deploy(deployment('b', { image: 'testbed/unhealthy' }), { timeoutMs: 4000 })),
    ]);
    expect(impatient.message).toMatch(/failed: pod a-.*Readiness probe failed: HTTP probe failed/);
    expect(patient.message).toMatch(/is not ready after 4s: .*container main: Readiness probe failed: HTTP probe/);
  });

  test('a container that was killed is told from one that crashed', async ({ waiter }) => {
    const [oom, killed] = await Promise.all(
      ['oom', 'killed'].map((name) => failureOf(waiter.deploy(deployment(name, { image: `testbed/${name}` })))),
    );
    expect(oom.diagnosis?.reason).toMatch(/last: OOMKilled, exit code 137\)$/);
    expect(killed.diagnosis?.reason).toMatch(/exit code 137\), killed after: Liveness probe failed: HTTP probe/);
    expect(killed.message).toContain(killed.diagnosis?.reason);
  });

  test('a container that is ready only between two crashes fails the wait', async ({ waiter }) => {
    const { message } = await failureOf(waiter.deploy(deployment('app', { image: 'testbed/relapse', delayMs: 4000 })));
    expect(message).toMatch(/app failed: .*CrashLoopBackOff \(restarts: 2/);
  });

  test('a container without a probe must outlast its first seconds', async ({ sandbox, waiter }) => {
    const [crashing, fresh] = [{ image: 'testbed/short-lived', delayMs: 2000 }, { image: 'testbed/fresh' }];
    const timed = async (wait: Promise<unknown>) => {
      const startedAt = Date.now();
      await wait;
      return Date.now() - startedAt;
    };
    /** Starts the wait only once the workload is ready. */
    const late = async (workload, options = {}) => {
      const written = await sandbox.api.apply(sandbox.placed(workload));
      await eventually('its pod', async () => (await sandbox.live(workload)).status.availableReplicas);
      return timed(waiter.ready(workload, { written, ...options }));
    };
    const [app, db, steadyMs] = await Promise.all([
      failureOf(waiter.deploy(deployment('app', crashing))),
      failureOf(waiter.deploy(statefulSet('db', { ...crashing, spec: { minReadySeconds: 60 } }))),
      late(deployment('steady', fresh)),
      late(deployment('hurried', fresh), { timeoutMs: 3000 }),
      waiter.deploy(deployment('proven')),
    ]);

    for (const { message } of [app, db]) expect(message).toMatch(/failed: .*CrashLoopBackOff \(restarts: 2/);
    expect(steadyMs).toBeGreaterThanOrEqual(5000);
    const notice = (name: string) =>
      expect.stringMatching(`${name}: container main has no readiness probe, .* set minReadySeconds`);
    expect(waiter.lines.sort()).toEqual([notice('hurried'), notice('steady')]);
  });

  test('a rerun does not pass an unchanged workload that is ready between two crashes', async ({ sandbox, waiter }) => {
    const [looping, steady] = [
      deployment('app', { image: 'testbed/short-lived', delayMs: 3000 }),
      deployment('steady'),
    ];
    await Promise.all([sandbox.api.apply(sandbox.placed(looping)), waiter.deploy(steady)]);
    const before = await eventually('a run after a crash', async () => {
      const pods = await sandbox.api.list({ apiVersion: 'v1', kind: 'Pod', namespace: sandbox.namespace });
      const live = await sandbox.live(looping);
      const hasRestarted = pods.some(({ status }) => status.containerStatuses?.[0].restartCount > 0);
      return hasRestarted && live.status.availableReplicas && live;
    });

    const { message } = await failureOf(waiter.ready(looping, { before }));
    expect(message).toMatch(/app failed: .*CrashLoopBackOff/);
    await waiter.ready(steady, { before: await sandbox.live(steady) });
    expect(waiter.lines.filter((line) => line.includes('steady'))).toEqual([]);
  });

  test('a missing Secret is named, and the wait goes on until it exists', async ({ sandbox, waiter }) => {
    const image = 'testbed/needs-secrets';
    const volumes = [{ name: 'keys', secret: { secretName: 'db' } }];
    const mounts = deployment('mounts', { image, podSpec: { volumes } });
    const containers = [{ name: 'main', image, envFrom: [{ secretRef: { name: 'db' } }] }];
    const waits = [mounts, deployment('reads', { podSpec: { containers } })].map((each) => waiter.deploy(each));
    await waiter.waitsFor(/reads: .*container main: CreateContainerConfigError: secret "db" not found/);
    await waiter.waitsFor(/mounts: .*pod mounts-\S+: FailedMount: .* secret "db" not found/);

    const { message, diagnosis } = await failureOf(waiter.ready(mounts, { timeoutMs: 3000 }));
    expect(diagnosis?.reason).toBe('FailedMount: MountVolume.SetUp failed for volume "keys" : secret "db" not found');
    expect(message).toContain(diagnosis?.reason);

    await sandbox.api.apply(sandbox.placed(secret('db', { password: 'hunter2' })));
    await Promise.all(waits);
  });

  test('silence ends a wait, and the failure says what is in the way', async ({ waiter }) => {
    const annotations = { 'werf.io/no-activity-timeout': '3s' };
    const error = await failureOf(waiter.deploy(statefulSet('db', { annotations, image: 'testbed/unschedulable' })));
    expect(error.message).toMatch(/db showed no activity for 3s: .*pod db-0: Unschedulable: .*Insufficient cpu/);
    expect(error.remedy).toContain('werf.io/no-activity-timeout');
  });

  test('pods that cannot be created fail the wait', async ({ waiter }) => {
    const { message } = await failureOf(
      waiter.deploy(deployment('app', { podSpec: { serviceAccountName: 'nobody' } })),
    );
    expect(message).toMatch(/FailedCreate: .*serviceaccount "nobody" not found/);
  });

  test('a missed progress deadline fails a Deployment, but not the rollback that follows', async ({ waiter }) => {
    const spec = { progressDeadlineSeconds: 1 };
    const annotations = { 'werf.io/show-service-messages': 'true' };
    await waiter.deploy(deployment('app'));
    const error = await failureOf(
      waiter.deploy(deployment('app', { annotations, spec, image: 'testbed/never-ready' })),
    );
    expect(error.message).toContain('ProgressDeadlineExceeded');
    expect(waiter.lines).toContainEqual(
      expect.stringMatching(/^event: Normal pod\/app-\S+ Started: Started container main$/),
    );
    await waiter.deploy(deployment('app'));
  });

  test('a failed Job is diagnosed, and one that finished before its wait still shows its whole log', async ({
    sandbox,
    waiter,
  }) => {
    const logs = Array.from({ length: 300 }, (_, line) => `line ${line}`);
    const written = await sandbox.api.apply(sandbox.placed(job('early', { logs })));
    const error = await failureOf(waiter.deploy(job('bad', { image: 'testbed/crash', logs: ['no such table'] })));
    expect(error.message).toMatch(/bad failed: BackoffLimitExceeded.*container main: Error, exit code 1/);
    expect(error.diagnosis?.logs).toEqual(['no such table']);

    await eventually('the Job', async () => (await sandbox.live(written)).status.completionTime);
    await waiter.ready(written, { written });
    expect(waiter.lines.filter((line) => line.startsWith('early')).map((line) => line.split(' | ')[1])).toEqual(logs);
  });

  test('a Job that its TTL removed before the wait is judged by its events', async ({ sandbox, waiter }) => {
    const spec = { ttlSecondsAfterFinished: 0 };
    const jobs = [job('good', { spec }), job('bad', { spec, image: 'testbed/crash' })];
    const [good, bad] = await Promise.all(jobs.map((each) => sandbox.api.apply(sandbox.placed(each))));
    await eventually('both to go', async () => !(await sandbox.live(good)) && !(await sandbox.live(bad)));
    await waiter.ready(good, { written: good });
    expect((await failureOf(waiter.ready(bad, { written: bad }))).message).toContain('ttlSecondsAfterFinished');
  });

  test('the log filters hold for the stream and for the diagnosis', async ({ waiter }) => {
    const logs = ['keep this', 'keep noise', 'other'];
    const containers = [container('main', { image: 'testbed/crash', logs }), container('proxy', { logs })];
    const annotations = {
      'werf.io/log-regex': '^keep',
      'werf.io/log-regex-skip-for-main': 'noise',
      'werf.io/skip-logs-for-containers': 'proxy',
    };
    const { diagnosis } = await failureOf(waiter.deploy(deployment('app', { annotations, podSpec: { containers } })));
    expect(diagnosis?.logs).toEqual(['keep this']);
    expect(new Set(waiter.lines.map((line) => line.split('/')[1]))).toEqual(new Set(['main | keep this']));
  });

  test('logs come from as many replicas as the annotation says', async ({ waiter }) => {
    const spec = { completions: 3, parallelism: 3 };
    const annotations = { 'werf.io/show-logs-only-for-number-of-replicas': '2' };
    await Promise.all([
      waiter.deploy(job('one', { spec, logs: ['one'] })),
      waiter.deploy(job('two', { spec, annotations, logs: ['two'] })),
      waiter.deploy(job('none', { spec, annotations: { 'werf.io/skip-logs': 'true' }, logs: ['none'] })),
    ]);
    expect(waiter.lines.map((line) => line.split(' | ')[1]).sort()).toEqual(['one', 'two', 'two']);
  });

  test('a claim is awaited until it is bound, unless it waits for its first consumer', async ({ sandbox, waiter }) => {
    const claims = [claim('now'), claim('later', {}, 'on-demand')];
    await Promise.all(claims.map((each) => waiter.deploy(each)));
    const phases = await Promise.all(claims.map(async (each) => (await sandbox.live(each)).status.phase));
    expect(phases).toEqual(['Bound', 'Pending']);
    const error = await failureOf(waiter.deploy(claim('never', {}, 'no-such-class'), { timeoutMs: 2000 }));
    expect(error.message).toContain('it is not bound');
  });
});
