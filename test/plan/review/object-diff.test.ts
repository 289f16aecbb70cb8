import { applyPatch } from 'diff';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { JsonMap } from '../../../src/base/json.ts';
import { toYaml } from '../../../src/base/yaml/print.ts';
import { formatPath, leavesOf } from '../../../src/objects/field-path.ts';
import type { KubeObject } from '../../../src/objects/object.ts';
import { describeChange, type ObjectChange } from '../../../src/plan/review/diff/object-diff.ts';
import { Redactor } from '../../../src/secrets/redaction/redactor.ts';
import { sensitiveFieldPaths, sensitiveValuesOf } from '../../../src/secrets/redaction/sensitive-fields.ts';
import { deployment, object } from '../../report/samples.ts';
import { casesToTry } from '../../support/soak.ts';

type Settings = Partial<ObjectChange> & { secrets?: string[] };

function described(before: KubeObject | undefined, after: KubeObject | undefined, settings: Settings = {}) {
  const redactor = new Redactor();
  for (const secret of settings.secrets ?? []) redactor.add(secret);
  return describeChange(
    { before, after, sensitive: false, sensitivePaths: [], hiddenPaths: [], ...settings },
    redactor,
  );
}

/** The added and removed lines, without indentation. */
function edits(...change: Parameters<typeof described>) {
  const { diff, highlights } = described(...change);
  expect(diff + JSON.stringify(highlights)).not.toMatch(/canary/);
  return diff.match(/^[-+].*/gm)?.map((line) => line.replace(/^(.) */, '$1'));
}

const configMap = (data: JsonMap) => object('v1', 'ConfigMap', 'settings', { data });
const secret = (data: JsonMap) => object('v1', 'Secret', 'database', { data });
const withEnv = (env: Record<string, string>) =>
  deployment({ env: Object.entries(env).map(([name, value]) => ({ name, value })) });

describe('the diff', () => {
  it('is empty for equal objects', () => {
    expect(described(configMap({ a: '1', b: '2' }), configMap({ b: '2', a: '1' })).diff).toBe('');
  });

  it('says where each hunk is', () => {
    const { diff } = described(withEnv({ A: '1', B: '2' }), withEnv({ A: '1', B: '3' }));
    expect(diff).toMatch(/^@@ [-+\d, ]+ @@ spec.template.spec.containers\[name=api\].env\[name=B\]\n/);
  });

  it.each(['', '\r', ' ', '\t', '😀', '\u00a0', '\ufeff'])('goes by line in a file whose lines end in %j', (end) => {
    const file = (last: number) => [...Array(50).keys(), last].map((n) => `- name: ${n}${end}\n`).join('');
    const { diff } = described(configMap({ 'a.yaml': file(1) }), configMap({ 'a.yaml': file(2) }));
    expect(diff).toMatch(/^@@.*@@ data\["a.yaml"\]\n/);
    expect(diff.match(/^[-+] +- name: \d/gm)).toHaveLength(2);
  });

  it('is a patch from one side to the other, also past the size for which it is the shortest', () => {
    const side = (length: number) =>
      fc
        .array(fc.record({ type: fc.nat(40), list: fc.array(fc.nat(3)) }), { minLength: length, maxLength: length + 9 })
        .map((items) => object('example.com/v1', 'Widget', 'a', { items }));
    for (const length of [1, 400]) {
      const property = fc.property(side(length), side(length), (before, after) => {
        expect(applyPatch(toYaml(before), described(before, after).diff)).toBe(toYaml(after));
      });
      fc.assert(property, { seed: 1, numRuns: casesToTry(length > 1 ? 4 : 60) });
    }
  });

  it('stays small for thousands of edits in a large CRD', () => {
    const length = casesToTry(20_000);
    const field = (description: string) => ({ description: description.repeat(30), type: 'string' });
    const crd = (word: string) => {
      const fields = Array.from({ length }, (_, i) => [`f${i}`, field(i % 5 ? 'same' : word)]);
      return object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'a', { spec: Object.fromEntries(fields) });
    };
    expect(edits(crd('old'), crd('new'))).toHaveLength((2 * length) / 5);
  });
});

describe('hiding', () => {
  it("shows which of a Secret's keys change, and no value", () => {
    const before = secret({ changed: 'canary1', removed: 'canary', same: 'canary' });
    expect(edits(before, secret({ added: 'canary', changed: 'canary2', same: 'canary' }))).toEqual([
      '-changed: (hidden)',
      '-removed: (hidden)',
      '+added: (hidden)',
      '+changed: (hidden, changed)',
    ]);
    expect(edits(before, undefined)).toContain('-same: (hidden)');
  });

  it('hides the last applied configuration and checksums', () => {
    const annotated = (digit: string) => {
      const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': 'canary', sum: digit.repeat(64) };
      return object('v1', 'Pod', 'a', { metadata: { name: 'a', annotations } });
    };
    expect(edits(annotated('a'), annotated('b'))).toEqual(['-sum: (hidden)', '+sum: (hidden, changed)']);
  });

  it('hides all but the identity of a sensitive object', () => {
    const lines = edits(undefined, deployment({ image: 'canary' }, { replicas: 2 }), { sensitive: true });
    expect(lines).toEqual(expect.arrayContaining(['+name: api', '+replicas: (hidden)', '+- image: (hidden)']));
  });

  const changedValue = ['-value: (hidden)', '+value: (hidden, changed)'];
  const envPath = ['spec', 'template', 'spec', 'containers', { key: 'name', value: 'api' }, 'env'];
  it.each<[string, Settings]>([
    ['a query', { sensitivePaths: ["$..env[?@.name=='KEY'].value"] }],
    ['a query that selects it on one side only', { sensitivePaths: ["$..env[?@.value=='canary-new'].value"] }],
    ['a recorded path', { hiddenPaths: [[...envPath, { key: 'name', value: 'KEY' }, 'value']] }],
    ['both values', { secrets: ['canary-old', 'canary-new'] }],
    ['the new value alone', { secrets: ['canary-new'] }],
    ['the old value alone', { secrets: ['canary-old'] }],
  ])('hides both sides of a value, knowing %s', (_, settings) => {
    expect(edits(withEnv({ KEY: 'canary-old' }), withEnv({ KEY: 'canary-new' }), settings)).toEqual(changedValue);
  });

  it('follows a query through keys that need quoting', () => {
    const [before, after] = ['1', '2'].map((n) => configMap({ "it's\\\n": `canary${n}` }));
    expect(edits(before, after, { sensitivePaths: ['$.data.*'] })).toHaveLength(2);
  });

  it('hides the unknown old form of a secret in a file, in arguments and in a value of another shape', () => {
    const secrets = ['canary-new'];
    const file = (password: string) => configMap({ file: `host = db\npassword = ${password}\n` });
    expect(edits(file('canary-old'), file('canary-new'), { secrets })).toEqual([
      '-password = (hidden)',
      '+password = (hidden, changed)',
    ]);
    const args = (...words: string[]) => deployment({ args: words });
    expect(edits(args('-v', '-p', 'canary-old'), args('-p', 'canary-new'), { secrets })).toContain('-- (hidden)');
    expect(edits(configMap({ a: ['canary-old'] }), configMap({ a: 'canary-new' }), { secrets })).toHaveLength(3);
  });

  it('shows an edit beside a secret that stays', () => {
    const url = (runContext: string) => configMap({ url: `db://app:canary-same@${runContext}` });
    expect(edits(url('a'), url('b'), { secrets: ['canary-same'] })).toEqual([
      '-url: db://app:(hidden)@a',
      '+url: db://app:(hidden)@b',
    ]);
  });

  it('keeps the text around a secret when both of its values are known', () => {
    const command = (password: string) => configMap({ run: `login ${password} now` });
    expect(edits(command('canary-old'), command('canary-new'), { secrets: ['canary-old', 'canary-new'] })).toEqual([
      '-run: login (hidden) now',
      '+run: login (hidden, changed) now',
    ]);
  });

  it('shows a change of hidden values that only trade places', () => {
    const secrets = ['canary-one', 'canary-two'];
    const [before, after] = [secrets, secrets.toReversed()].map((args) => deployment({ args }));
    expect(edits(before, after, { secrets })).toEqual(['-(hidden)', '+(hidden, changed)']);
  });
});

describe('sensitive fields', () => {
  const unmarked = { sensitive: false, sensitivePaths: [] };

  it("gives a Secret's decoded data, and binary data as it is written", () => {
    expect(sensitiveValuesOf(secret({ a: 'aHVudGVyMg==' }), unmarked)).toEqual(['hunter2']);
    expect(sensitiveValuesOf(secret({ a: '//79/Pv6+fj3' }), unmarked)).toContain('//79/Pv6+fj3');
    expect(sensitiveValuesOf(configMap({ a: 'plain' }), unmarked)).toEqual([]);
  });

  it("gives marked values, but not Kubernetes' own words", () => {
    const marked = deployment({ args: ['hunter2'], imagePullPolicy: 'IfNotPresent', ports: [{ containerPort: 8080 }] });
    expect(sensitiveValuesOf(marked, { ...unmarked, sensitive: true })).toEqual(['hunter2']);
    expect(sensitiveValuesOf(marked, { ...unmarked, sensitivePaths: ['$..args'] })).toEqual(['hunter2']);
  });

  it('gives the leaves that a query touches', () => {
    const marked = deployment({ args: ['-p', 'x'], env: [{ name: 'KEY', value: 'x' }] });
    const paths = sensitiveFieldPaths(marked, ['$..args[1]', '$..env[0]', '$.absent']).map(formatPath);
    expect(paths).toEqual([...leavesOf(marked).keys()].filter((path) => /args|env/.test(path)));
    expect(paths).toHaveLength(3);
  });
});

describe('highlights', () => {
  const rbac = (kind: string, fields: JsonMap) => object('rbac.authorization.k8s.io/v1', kind, 'a', fields);
  const role = (resources: string[], verbs: string[], more = {}) =>
    rbac('Role', { rules: [{ apiGroups: [''], resources, verbs, ...more }] });
  const binding = (...names: string[]) =>
    rbac('RoleBinding', {
      roleRef: { kind: 'ClusterRole', name: 'edit' },
      subjects: names.map((name) => ({ kind: 'User', name })),
    });
  const service = (spec: JsonMap) => object('v1', 'Service', 'a', { spec });
  const route = (runContext: string) =>
    object('gateway.networking.k8s.io/v1', 'HTTPRoute', 'a', { spec: { hostnames: [runContext] } });
  const operated = (image: string) => object('example.com/v1', 'Database', 'a', { spec: { image } });
  const image = (name: string) => deployment({ image: name });
  const fromKey = (name: string, key: string) =>
    deployment({ env: [{ name: key, valueFrom: { configMapKeyRef: { name, key } } }] });
  const claim = (storage: string) =>
    object('v1', 'PersistentVolumeClaim', 'a', { spec: { resources: { requests: { storage } } } });

  it.each([
    [image('host:5000/api:1'), image('host:5000/api:2'), ['image 1 → 2']],
    [image('api:1'), image('other:1'), ['image api:1 → other:1']],
    [image('api'), image(`api@sha256:${'a'.repeat(64)}`), ['image latest → sha256:aaaaaaaaaaaa']],
    [deployment({}, { replicas: 2 }), deployment({}, { replicas: 0 }), ['replicas 2 → 0']],
    [withEnv({ A: '1' }), withEnv({ A: '2' }), ['restarts its pods', 'changes env A']],
    [withEnv({ A: '1' }), deployment({}, { paused: true }), ['removes env A']],
    [fromKey('env-c64cd2g645', 'A'), fromKey('env-kccb6tc4b9', 'A'), ['restarts its pods']],
    [fromKey('env', 'A'), fromKey('other', 'A'), ['restarts its pods', 'changes env A']],
    [
      configMap({ a: '1', b: '1', c: '1' }),
      configMap({ a: '2', b: '1', d: '1' }),
      ['changes a', 'adds d', 'removes c'],
    ],
    [undefined, configMap({ a: '1' }), []],
    [secret({ user: 'YQ==', password: 'YQ==' }), secret({ user: 'YQ==', password: 'Yg==' }), ['changes password']],
    [
      deployment({ resources: { requests: { cpu: '1' }, limits: { cpu: '2' } } }),
      deployment({ resources: { requests: { cpu: '1', memory: '1Gi' }, limits: { cpu: '4' } } }),
      ['restarts its pods', 'memory request unset → 1Gi', 'cpu limit 2 → 4'],
    ],
    [
      deployment({ resources: { limits: { cpu: '2' } } }, {}, { initContainers: [{ name: 'init' }] }),
      deployment({}, {}, { initContainers: [{ name: 'init', env: [{ name: 'A' }] }] }),
      ['restarts its pods', 'adds env A of init', 'cpu limit of api 2 → unset'],
    ],
    [claim('1Gi'), claim('2Gi'), ['storage request 1Gi → 2Gi']],
    [role(['pods'], ['get']), role(['pods', 'secrets'], ['get']), ['now allows get on secrets']],
    [role(['pods'], ['get'], { resourceNames: ['a'] }), role(['pods'], ['get']), ['now allows get on pods']],
    [
      undefined,
      rbac('ClusterRole', { rules: [{ nonResourceURLs: ['*'], verbs: ['get'] }] }),
      ['allows get on every URL'],
    ],
    [
      undefined,
      deployment({ image: 'api:1' }, {}, { initContainers: [{ name: 'a', image: 'api:1' }] }),
      ['image api:1'],
    ],
    [operated('db:1'), operated('db:2'), ['image 1 → 2']],
    [role(['*'], ['*']), role(['pods'], ['get']), []],
    [undefined, role(['pods'], ['*']), ['allows every verb on pods']],
    [undefined, role(['*'], ['get'], { apiGroups: ['*'] }), ['allows get on every resource']],
    [
      role(['secrets'], ['create']),
      role(['pods', 'secrets'], ['get', 'create']),
      ['now allows get on secrets', 'now allows create, get on pods'],
    ],
    [binding('ann'), binding('ann', 'bo'), ['grants ClusterRole edit to User bo']],
    [undefined, service({}), []],
    [service({}), service({ type: 'LoadBalancer' }), ['type ClusterIP → LoadBalancer']],
    [
      service({ type: 'LoadBalancer', loadBalancerSourceRanges: ['192.0.2.0/24'] }),
      service({ type: 'LoadBalancer', ports: [{ port: 22 }] }),
      ['opens port 22', 'opens to any address'],
    ],
    [route('a.example'), route('b.example'), ['serves b.example', 'stops serving a.example']],
    [
      deployment({}),
      deployment({ securityContext: { privileged: true } }, {}, { hostNetwork: true }),
      ['restarts its pods', 'uses hostNetwork, privileged mode'],
    ],
  ])('case %#', (before, after, expected) => {
    expect(described(before, after).highlights.map(({ text }) => text)).toEqual(expected);
  });
});
