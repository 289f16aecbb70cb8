// The merge's bodies against a real API server: what it stores must be the target, and others must keep their fields.
import { expect } from 'vitest';
import { objectId } from '../../../src/objects/object.ts';
import { mergeUpgrade } from '../../../src/upgrade/merge.ts';
import { withoutDefaults } from '../../../src/upgrade/units/server-defaults.ts';
import type { Loose } from '../../support/api.ts';
import { test } from '../../support/e2e.ts';
import { claim, object, service, statefulSet } from '../../support/objects.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { env, mainOf, podOf, policyOf, warningsIn, workload } from '../../upgrade/site.ts';

/** Paused and without pods, so that controllers have next to nothing to write. */
const web = (main = {}, { spec = {}, ...options }: Loose = {}) =>
  workload('web', main, { replicas: 0, ...options, spec: { paused: true, ...spec } });

/** Upgrades one object, as the engine would. */
function installer(sandbox: Sandbox) {
  const { api } = sandbox;
  let baseline: Loose;
  const merge = async (source: Loose, policy: Loose) => {
    const live = await api.get(source);
    const input = { source: [source], live: new Map(live ? [[objectId(live), live]] : []), baseline, previous: [] };
    return mergeUpgrade({ ...input, policy: policyOf(policy), manager: 'tazuna', storageClasses: undefined });
  };
  const upgrade = async (unplaced: Loose, policy: Loose = {}) => {
    const source = sandbox.placed(unplaced);
    const result = await merge(source, policy);
    const [{ target, body, write }] = result.objects as Loose;
    try {
      const path = `${await api.path(target)}?fieldManager=tazuna`;
      if (write === 'replace-then-apply') await api.request('PUT', path, target);
      const version = write === 'apply' ? body.metadata.resourceVersion : undefined;
      await api.apply({ ...body, metadata: { ...body.metadata, resourceVersion: version } }, 'tazuna');
    } catch (error) {
      // A controller wrote the status in between.
      if ((error as Loose).status === 409) return upgrade(unplaced, policy);
      throw error;
    }
    baseline = result.baseline;
    const live = await api.get(source);
    if (body.metadata.uid && live.kind !== 'Service')
      expect(withoutDefaults(live.spec)).toEqual(withoutDefaults(target.spec));
    expect((await merge(source, policy)).objects[0]?.write).toBe('none');
    return { live, write, body, warnings: warningsIn(result) };
  };
  return upgrade;
}

const patch = (sandbox: Sandbox, main: object) =>
  sandbox.kubectl([
    'patch',
    'deployment/web',
    '--patch',
    JSON.stringify({ spec: { template: { spec: { containers: [{ name: 'web', ...main }] } } } }),
  ]);

test.concurrent('what the source drops is not deleted, and what the operator changed is not reverted', async ({
  sandbox,
}) => {
  const upgrade = installer(sandbox);
  await upgrade(web({ env: env({ EDITED: '1', DROPPED: '1', REMOVED: '1', BOTH: '1' }) }));
  await sandbox.kubectl(['set', 'env', 'deployment/web', 'EDITED=mine', 'BOTH=mine', 'REMOVED-']);
  const next = web({ image: 'web:2', env: env({ EDITED: '1', REMOVED: '1' }) });
  delete next.spec.replicas;

  const { live, write } = await upgrade(next);

  expect(write).toBe('apply');
  expect(mainOf(live).env).toEqual(env({ EDITED: 'mine', DROPPED: '1', BOTH: 'mine' }));
  expect(live.spec.replicas).toBe(0);
});

test.concurrent('another applier stays the only owner of its fields', async ({ sandbox }) => {
  const upgrade = installer(sandbox);
  await upgrade(web());
  const theirs = (main) =>
    sandbox.placed(
      object(
        'apps/v1',
        'Deployment',
        'web',
        {},
        { spec: { template: { spec: { containers: [{ name: 'web', ...main }] } } } },
      ),
    );
  await sandbox.api.apply(theirs({ env: env({ THEIRS: '1' }), workingDir: '/theirs' }), 'other');

  const { body } = await upgrade(web({ env: env({ OURS: '1' }) }));

  expect(mainOf(body)).toEqual({ name: 'web', image: 'web:1', env: env({ OURS: '1' }) });
  const main = mainOf(await sandbox.api.apply(theirs({}), 'other'));
  expect([main.env, main.workingDir]).toEqual([env({ OURS: '1' }), undefined]);
});

test.concurrent("atomic values are merged here and sent whole, with the operator's part", async ({ sandbox }) => {
  const [upgradeWeb, upgradeIngress] = [installer(sandbox), installer(sandbox)];
  const backend = { service: { name: 'web', port: { number: 80 } } };
  const rules = (...hosts) =>
    hosts.map((host) => ({ host, http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } }));
  const ingress = (...hosts) =>
    object('networking.k8s.io/v1', 'Ingress', 'web', {}, { spec: { rules: rules(...hosts) } });
  const pod = (...keys) => ({
    nodeSelector: Object.fromEntries(keys.map((key) => [key, 'x'])),
    tolerations: keys.map((key) => ({ key, operator: 'Exists' })),
  });
  await upgradeIngress(ingress('a'));
  await upgradeWeb(web({}, { podSpec: pod('a') }));
  await sandbox.api.patch(sandbox.placed(ingress()), { spec: { rules: rules('a', 'mine') } });
  await sandbox.api.patch(sandbox.placed(web()), { spec: { template: { spec: pod('a', 'mine') } } });

  expect((await upgradeIngress(ingress('a', 'b'))).live.spec.rules).toEqual(rules('a', 'mine', 'b'));
  expect(podOf((await upgradeWeb(web({}, { podSpec: pod('a', 'b') }))).live)).toMatchObject(pod('a', 'mine', 'b'));
});

test.concurrent('a port changes protocol, gains a neighbour, and survives being renumbered', async ({ sandbox }) => {
  const upgrade = installer(sandbox);
  const dns = (...ports) => service('dns', {}, { type: 'NodePort', ports });
  const summary = ({ live }) => live.spec.ports.map(({ name, port, protocol }) => `${name} ${port}/${protocol}`);
  const { nodePort } = (await upgrade(dns({ port: 53 }))).live.spec.ports[0];

  const changed = await upgrade(dns({ port: 53, protocol: 'UDP' }));
  expect(changed.live.spec.ports).toEqual([{ port: 53, protocol: 'UDP', targetPort: 53, nodePort }]);
  expect(summary(await upgrade(dns({ name: 'http', port: 80 })))).toEqual(['port-53u 53/UDP', 'http 80/TCP']);

  await sandbox.kubectl([
    'patch',
    'service/dns',
    '--type=json',
    '--patch=[{"op":"replace","path":"/spec/ports/1/port","value":8080}]',
  ]);
  expect((await upgrade(dns({ name: 'http', port: 80 }))).write).toBe('none');
  const back = await upgrade(dns({ name: 'http', port: 80, appProtocol: 'http' }));
  expect(summary(back)).toEqual(['port-53u 53/UDP', 'http-8080 8080/TCP', 'http 80/TCP']);
});

test.concurrent('fields that exclude each other are replaced, whoever set them', async ({ sandbox }) => {
  const upgrade = installer(sandbox);
  const probe = (handler, port) => ({ readinessProbe: { [handler]: { port } } });
  await upgrade(web({ ...probe('httpGet', 1), env: env({ A: '1' }) }));
  expect(await upgrade(web({ ...probe('tcpSocket', 1), env: env({ A: '1' }) }))).toMatchObject({
    write: 'apply',
    warnings: [],
  });
  await patch(sandbox, {
    readinessProbe: { tcpSocket: null, grpc: { port: 1 } },
    env: [{ name: 'A', value: null, valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }],
  });

  const next = web({ ...probe('httpGet', 2), env: env({ A: '2' }) }, { spec: { strategy: { type: 'Recreate' } } });
  const { live, write, warnings } = await upgrade(next, { accept: [{ row: 'env' }] });

  expect([write, warnings.length]).toEqual(['replace-then-apply', 2]);
  expect([live.spec.strategy, mainOf(live).env]).toEqual([{ type: 'Recreate' }, env({ A: '2' })]);
  // The update left an entry of its own, which an apply cannot take the probe from.
  expect(mainOf((await upgrade(web())).live).readinessProbe).toBeUndefined();
});

test.concurrent('Recreate replaces a rolling update that only the server filled in', async ({ sandbox }) => {
  const upgrade = installer(sandbox);
  await upgrade(web());
  const { live, warnings } = await upgrade(web({}, { spec: { strategy: { type: 'Recreate' } } }));
  expect([live.spec.strategy, warnings]).toEqual([{ type: 'Recreate' }, []]);
});

test.concurrent('a probe is deleted in one rollout, also when the operator tuned it', async ({ sandbox }) => {
  const upgrade = installer(sandbox);
  const probe = { httpGet: { port: 80 } };
  await upgrade(web({ livenessProbe: probe, readinessProbe: probe }));
  expect((await upgrade(web({ livenessProbe: probe }))).write).toBe('apply');
  await patch(sandbox, { livenessProbe: { timeoutSeconds: 9 } });
  const { generation } = (await sandbox.live(web())).metadata;

  const { live, write } = await upgrade(web({ image: 'web:2' }));

  expect([write, mainOf(live).livenessProbe]).toEqual(['replace-then-apply', undefined]);
  expect(live.metadata.generation).toBe(generation + 1);
});

test.concurrent("env keeps its order around the operator's entries, and duplicates are no obstacle", async ({
  sandbox,
}) => {
  const upgrade = installer(sandbox);
  await upgrade(web({ env: env({ A: '1', B: '1' }) }));
  await sandbox.kubectl(['set', 'env', 'deployment/web', 'X=$(A)$(NEW)']);
  const ordered = await upgrade(web({ env: env({ B: '1', A: '1', NEW: '1' }) }));
  expect(mainOf(ordered.live).env.map(({ name }) => name)).toEqual(['A', 'B', 'NEW', 'X']);

  const again = [{ op: 'add', path: '/spec/template/spec/containers/0/env/-', value: { name: 'B', value: 'last' } }];
  await sandbox.kubectl(['patch', 'deployment/web', '--type=json', '--patch', JSON.stringify(again)]);
  const { live } = await upgrade(web({ image: 'web:2', env: env({ B: '1', A: '1', NEW: '1' }) }));
  expect(mainOf(live).env).toEqual(env({ A: '1', NEW: '1', X: '$(A)$(NEW)', B: 'last' }));
});

test.concurrent("the server's rewriting of values is neither a change nor a customisation", async ({ sandbox }) => {
  const upgrade = installer(sandbox);
  const release = (cpu, value) =>
    web(
      { resources: { limits: { cpu } }, env: env({ EMPTY: value }) },
      { sidecars: [{ name: 'proxy', image: 'proxy:1', args: [`${cpu}`], ports: [{ containerPort: 1 }] }] },
    );
  await upgrade(release(0.5, ''));
  const { live, warnings } = await upgrade(release('0.75', 'x'), { accept: [{ row: 'env' }, { row: 'plugins' }] });
  expect([mainOf(live).resources.limits.cpu, warnings]).toEqual(['750m', []]);
});

test.concurrent('a StatefulSet takes its new image although its new claim template cannot be added', async ({
  sandbox,
}) => {
  const upgrade = installer(sandbox);
  const db = (image, ...disks) => {
    const volumeClaimTemplates = disks.map((disk) => claim(disk));
    const containers = [{ name: 'db', image, volumeMounts: disks.map((name) => ({ name, mountPath: `/${name}` })) }];
    return statefulSet('db', { replicas: 0, spec: { volumeClaimTemplates }, podSpec: { containers } });
  };
  await upgrade(db('db:1', 'data'));
  const { live } = await upgrade(db('db:2', 'data', 'logs'));
  expect(mainOf(live)).toMatchObject({ image: 'db:2', volumeMounts: [{ name: 'data' }] });
});

test.concurrent('an object that was applied at another API version loses nothing', async ({ sandbox }) => {
  const upgrade = installer(sandbox);
  const scaler = (version, spec) =>
    object(
      `autoscaling/${version}`,
      'HorizontalPodAutoscaler',
      'web',
      {},
      { spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, ...spec } },
    );
  const metrics = [
    { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 42 } } },
  ];
  await upgrade(scaler('v1', { maxReplicas: 2, targetCPUUtilizationPercentage: 42 }));
  const { live } = await upgrade(scaler('v2', { maxReplicas: 3, metrics }), { accept: [{ row: 'k8sResources' }] });
  expect(live.spec).toMatchObject({ maxReplicas: 3, metrics });
});
