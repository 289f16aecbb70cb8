import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UPGRADE_ROWS, UPGRADE_VERBS } from '../../src/contract/upgrade-policy.ts';
import type { Loose } from '../support/api.ts';
import { claim, configMap, object, service } from '../support/objects.ts';
import { casesToTry } from '../support/soak.ts';
import { env, heldIn, marks, offered, Site, workload } from './site.ts';

const NAMES = ['a', 'b', 'c'];
const RUNS = { seed: 20_250_101, numRuns: casesToTry(40, 4) };

const version = fc.constantFrom('1', '2');
const entries = (...keys: string[]) => fc.dictionary(fc.constantFrom(...keys), version, { noNullPrototype: true });
const port = fc.record({
  port: fc.constantFrom(80, 81, 82),
  name: fc.constantFrom('x', 'y', 'z'),
  protocol: fc.constantFrom('TCP', 'UDP'),
});
const component = fc.record({
  image: version,
  variables: entries('A', 'B', 'C'),
  labels: entries('l', 'm'),
  limits: entries('cpu', 'memory'),
  probes: entries('livenessProbe', 'readinessProbe'),
  sidecars: entries('s', 't'),
  files: entries('f', 'g'),
  group: entries('G', 'H'),
  paths: entries('/', '/api'),
  ports: fc.uniqueArray(port, {
    minLength: 1,
    maxLength: 3,
    comparator: (p, q) => p.name === q.name || (p.port === q.port && p.protocol === q.protocol),
  }),
  claims: fc.subarray(NAMES),
  connectsTo: fc.subarray(NAMES),
});

function objectsOf(name: string, shape: Loose): Loose[] {
  const each = (map, build) => Object.entries(map).map(([key, value]) => build(key, value));
  const main = {
    image: `${name}:${shape.image}`,
    env: env(shape.variables),
    envFrom: [{ configMapRef: { name: `${name}-group` } }],
    resources: { limits: shape.limits },
    ports: shape.ports.map(({ port, ...rest }) => ({ containerPort: port, ...rest })),
    volumeMounts: ['files', ...shape.claims].map((volume) => ({ name: volume, mountPath: `/${volume}` })),
    ...Object.fromEntries(each(shape.probes, (probe, value) => [probe, { exec: { command: [value] } }])),
  };
  const volumes = [
    { name: 'files', configMap: { name: `${name}-files` } },
    ...shape.claims.map((owner) => ({ name: owner, persistentVolumeClaim: { claimName: owner } })),
  ];
  const paths = each(shape.paths, (path, value) => ({
    path,
    backend: { service: { name, port: { number: +value } } },
  }));
  return [
    workload(name, main, {
      labels: shape.labels,
      ...(shape.connectsTo.length > 0 && marks({ 'connects-to': shape.connectsTo.join(',') })),
      sidecars: each(shape.sidecars, (sidecar, value) => ({ name: sidecar, image: `${sidecar}:${value}` })),
      podSpec: { volumes },
    }),
    service(name, {}, { ports: shape.ports.map((entry) => ({ ...entry, name: name + entry.name })) }),
    claim(name, marks({ component: name })),
    configMap(`${name}-files`, shape.files),
    configMap(`${name}-group`, shape.group),
    object('networking.k8s.io/v1', 'Ingress', name, {}, { spec: { rules: [{ host: name, http: { paths } }] } }),
    object('example.com/v1', 'Widget', name, {}, { spec: { size: shape.image } }),
  ];
}

const application = fc
  .dictionary(fc.constantFrom(...NAMES), component, { minKeys: 1 })
  .map((shapes) =>
    JSON.parse(JSON.stringify(Object.entries(shapes).flatMap(([name, shape]) => objectsOf(name, shape)))),
  );

const edits = fc.subarray<(site: Site, name: string) => unknown>([
  (site, name) => Object.assign(site.main(name), { image: 'hotfix' }),
  (site, name) =>
    Object.assign(site.main(name), {
      env: [...(site.main(name).env ?? []).slice(1).filter((entry) => entry.name !== 'MINE'), ...env({ MINE: '1' })],
    }),
  (site, name) => Object.assign(site.main(name), { readinessProbe: { tcpSocket: { port: 1 } } }),
  (site, name) => Object.assign(site.get(`Deployment/${name}`).metadata, { labels: { mine: '1', l: '3' } }),
  (site, name) => Object.assign(site.get(`ConfigMap/${name}-files`) ?? {}, { data: { mine: '1', f: '3' } }),
  (site, name) => Object.assign(site.get(`Service/${name}`)?.spec ?? {}, { type: 'NodePort' }),
]);

const step = fc.record({
  source: application,
  edits,
  select: fc.option(fc.subarray(NAMES), { nil: undefined, freq: 2 }),
  governanceMode: fc.constantFrom('kubernetes-native', 'built-in-mesh'),
  rules: fc.dictionary(fc.constantFrom(...UPGRADE_ROWS), fc.subarray([...UPGRADE_VERBS]), { maxKeys: 4 }),
});

/** Installs, then edits and upgrades step by step. `check` gets what was live before each upgrade. */
function history(check: (site: Site, before: Loose[], source: Loose[], options: Loose) => void): void {
  const property = fc.property(application, fc.array(step, { minLength: 1, maxLength: 3 }), (first, steps) => {
    const site = new Site(first);
    for (const { source, edits, select, ...policy } of steps) {
      for (const name of NAMES.filter((candidate) => site.get(`Deployment/${candidate}`))) {
        for (const edit of edits) edit(site, name);
      }
      const published = select?.filter((name) => source.some(({ metadata }) => metadata.name === name));
      check(site, structuredClone([...site.live.values()]), source, { ...policy, select: published });
    }
  });
  fc.assert(property, RUNS);
}

const configRow = (name) => (name.endsWith('files') ? 'configFiles' : 'configGroups');
const otherRow = (kind) => (kind === 'Widget' ? 'k8sResources' : 'storage');

/** Everything in the objects as `[row, what]`, read without the code under test. */
function inventory(objects: Loose[]): [string, string][] {
  return objects.flatMap(({ kind, metadata: { name, labels, annotations }, spec, data }) => {
    const all = (row, items: unknown[] = []) =>
      items.map((item): [string, string] => [row, `${row} ${kind}/${name} ${item}`]);
    if (kind === 'ConfigMap') return all(configRow(name), ['', ...Object.keys(data ?? {})]);
    if (kind === 'Service')
      return all(
        'ports',
        (spec.ports ?? []).map(({ port }) => port),
      );
    if (kind === 'Ingress')
      return all('httpRules', ['', ...(spec?.rules?.[0].http.paths ?? []).map(({ path }) => path)]);
    if (kind !== 'Deployment') return all(otherRow(kind), ['']);
    const [main, ...sidecars] = spec.template.spec.containers;
    const mounts = main.volumeMounts.map((mount) => mount.name).filter((volume) => volume !== 'files');
    const within = [
      ...all(
        'env',
        main.env?.map((entry) => entry.name).filter((variable) => !variable.includes('_')),
      ),
      ...all(
        'ports',
        main.ports.map(({ containerPort }) => containerPort),
      ),
      ...all('labels', Object.keys(labels ?? {})),
      ...all(
        'plugins',
        sidecars.map((sidecar) => sidecar.name),
      ),
      ...all(
        'probes',
        Object.keys(main).filter((field) => field.endsWith('Probe')),
      ),
      ...all('k8sAttributes', Object.keys(main.resources?.limits ?? {})),
      ...all(
        'storage',
        mounts.filter((volume) => volume === name),
      ),
      ...all(
        'storageDependencies',
        mounts.filter((volume) => volume !== name),
      ),
      ...all(
        'componentDependencies',
        annotations?.['tazuna.pepabo.com/connects-to']?.split(',').filter((far) => far !== name),
      ),
    ];
    return [...all('components', ['']), ...within];
  });
}

test('merging again writes nothing, and holds nothing new', () => {
  history((site, _, source, options) => {
    const first = site.upgrade(source, options);
    const second = site.plan(source, options);
    expect(second.objects.filter(({ write }) => write !== 'none')).toEqual([]);
    expect(heldIn(first)).toEqual(expect.arrayContaining(heldIn(second)));
  });
});

test('nothing is deleted under a rule that forbids it', () => {
  const deleting = ['probes', 'componentDependencies', 'storageDependencies'];
  let deletions = 0;
  history((site, before, source, options) => {
    site.upgrade(source, options);
    const after = new Set(inventory([...site.live.values()]).map(([, what]) => what));
    const mayDelete = (row) => options.rules[row]?.includes('delete') ?? deleting.includes(row);
    const survivors = before.filter(
      (old) => old.kind !== 'Deployment' || !mayDelete('components') || site.get(`Deployment/${old.metadata.name}`),
    );
    const gone = inventory(survivors).filter(([, what]) => !after.has(what));
    expect(gone.filter(([row]) => !mayDelete(row))).toEqual([]);
    deletions += gone.length;
  });
  expect(deletions).toBeGreaterThan(0);
});

test('every mount has a volume and every port its own name, and accepting what is offered lets it through', () => {
  history((site, _, source, options) => {
    const accept = offered(site.plan(source, options));
    const again = offered(site.upgrade(source, { ...options, accept }));
    expect(again.filter((entry) => accept.some((other) => JSON.stringify(other) === JSON.stringify(entry)))).toEqual(
      [],
    );
    for (const name of NAMES.filter((candidate) => site.get(`Deployment/${candidate}`))) {
      const volumes = site.pod(name).volumes.map((volume) => volume.name);
      expect(volumes).toEqual(expect.arrayContaining(site.main(name).volumeMounts.map((mount) => mount.name)));
      const ports = site.main(name).ports;
      expect(new Set(ports.map((entry) => entry.name)).size).toBe(ports.length);
      expect(new Set(ports.map((entry) => entry.containerPort + entry.protocol)).size).toBe(ports.length);
    }
  });
});
