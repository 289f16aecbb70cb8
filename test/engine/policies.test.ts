import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { inspectProject } from '../../src/config/load.ts';
import { policies } from '../../src/engine/checks/policies.ts';
import { Redactor } from '../../src/secrets/redaction/redactor.ts';
import { folderWith } from '../config/folder.ts';
import { change, manifestPlan, resource } from '../plan/plans.ts';

const written = (action, object, more = {}) => change(action, object, { preview: object, ...more });
const settings = (data = {}, annotations = {}) => resource('ConfigMap settings', annotations, { data });

/** The messages of the findings, with `!` before those that deny. `file` is a policy file's text, or one policy. */
async function findings(file, changes, { environment = 'production', secrets = [] as string[] } = {}) {
  const text = typeof file === 'string' ? file : JSON.stringify([{ name: 'p', ...file }]);
  const folder = folderWith({
    'tazuna.yaml': 'spec: { environments: { production: {}, staging: {} } }',
    'p.yaml': text,
  });
  const options = { file: join(folder, 'tazuna.yaml'), environment, policyFiles: [join(folder, 'p.yaml')] };
  const { project, problems } = await inspectProject(options);
  expect(problems).toEqual([]);
  const redactor = new Redactor();
  for (const secret of secrets) redactor.add(secret);
  const { notes } = await policies({ manifests: [manifestPlan(changes)] }, { project, runContext: { redactor } }, {});
  return notes.map(({ denies, message }) => (denies ? '!' : '') + message);
}

describe('match', () => {
  const hook = resource('Job migrate', {
    'helm.sh/hook': 'pre-upgrade',
    'helm.sh/hook-delete-policy': 'hook-succeeded',
  });
  const changes = [
    written('create', resource('ConfigMap new')),
    written('update', resource('Deployment edited')),
    written('recreate', resource('Job replaced')),
    change('delete', resource('ConfigMap pruned')),
    change('unchanged', resource('ConfigMap same')),
    written('recreate', hook, { previous: hook }),
  ];
  const names = (messages: string[]) => messages.map((message) => /shop\/(\w+)/.exec(message)?.[1]).join(' ');

  test.each([
    [undefined, 'new edited replaced migrate'],
    [{ actions: ['create'] }, 'new replaced migrate'],
    [{ actions: ['update'] }, 'edited replaced migrate'],
    [{ actions: ['recreate'] }, 'replaced migrate'],
    [{ actions: ['delete'] }, 'pruned'],
    [{ kinds: ['Deployment', 'ConfigMap'] }, 'new edited'],
    [{ kinds: ['Job.batch', 'Deployment.example.com'] }, 'replaced migrate'],
    [{ environments: ['staging', 'prod*'], actions: ['delete'] }, 'pruned'],
    [{ environments: ['prod', 'prod-*', 'p.*'] }, ''],
  ])('%j judges: %s', async (match, expected) => {
    expect(names(await findings({ match, expression: 'false' }, changes))).toBe(expected);
  });

  test('a write counts as a deletion if it loses data, or if a new delete policy removes a lasting object', async () => {
    const disguised = [
      written('recreate', resource('PersistentVolumeClaim data'), { destructive: 'Loses data.' }),
      written('update', settings({}, { 'delete-policy': 'succeeded' }), { previous: settings() }),
    ];
    const expression = "!(object == null && oldObject.metadata.namespace == 'shop' && action == 'delete')";
    expect(names(await findings({ match: { actions: ['delete'] }, expression }, disguised))).toBe('data settings');
  });
});

describe('an expression', () => {
  const update = written('update', settings({ size: '1536Mi', mode: 'new' }), { live: settings({ mode: 'old' }) });

  test.each([
    "object.data.mode == 'new' && oldObject.data.mode == 'old' // a comment",
    "[action, manifest, environment] == ['update', 'app', 'production']",
    "object.?spec.?replicas.orValue(1) == 1 && object.data[?'absent'].orValue('x') == 'x'",
    "quantity(object.data.size) == quantity('1.5Gi') && quantity('1G') != quantity('1Gi')",
    "quantity('100m').add(quantity('200m')).compareTo(quantity('0.3')) == 0 && quantity('2').sub(1).asInteger() == 1",
    "quantity('500m').isLessThan(quantity(1)) && !quantity('500m').isInteger() && sign(quantity('-1k')) == -1",
    "isQuantity('1e3') && !isQuantity('1GB') && quantity('50k').asApproximateFloat() == 50000.0",
  ])('passes: %s', async (expression) => {
    expect(await findings({ expression }, [update])).toEqual([]);
    expect(await findings({ expression: `!(${expression}\n)` }, [update])).toHaveLength(1);
  });

  test.each([
    [
      { expression: 'false', message: 'Undo it.' },
      /^!ConfigMap shop\/settings: The policy "p" does not allow updating it\. Undo it\.$/,
    ],
    [{ expression: 'false', action: 'warn' }, /^ConfigMap shop\/settings: The policy "p" warns/],
    [{ expression: 'object.spec.replicas > 1' }, /^!.*cannot be evaluated: No such key: spec/],
    [{ expression: 'object.spec.replicas > 1', action: 'warn' }, /^!.*cannot be evaluated/],
    [{ expression: 'object.data.mode' }, /^!.*neither true nor false/],
    [{ expression: 'quantity(object.data.mode).isInteger()' }, /^!.*"new" is not a quantity/],
  ])('%j', async (policy, expected) => {
    expect(await findings(policy, [update])).toEqual([expect.stringMatching(expected)]);
  });

  const doubling = Array.from({ length: 40 }, (_, i) => `cel.bind(v${i + 1}, v${i} + v${i}, `).join('');
  const cubic = 'object.items.all(a, object.items.all(b, object.items.all(c, a + b + c >= 0)))';
  test.each([cubic, `${cubic} || true`, `cel.bind(v0, object.items, ${doubling}size(v40) > 0${')'.repeat(41)}`])(
    'is stopped at the cost limit, on the first object (%#)',
    async (expression) => {
      const large = (name) => written('create', resource(`Widget ${name}`, {}, { items: [...Array(2000).keys()] }));
      expect(await findings({ expression }, [large('a'), large('b')])).toEqual([
        expect.stringMatching(/^!Widget shop\/a: .* more than 1000000 steps/),
      ]);
    },
  );

  test('may loop over thousands of items, in object after object', async () => {
    const large = written('create', resource('Widget a', {}, { items: [...Array(20_000).keys()] }));
    const expression = 'object.items.map(n, n + 1).filter(n, n > 0).all(n, n <= size(object.items))';
    expect(await findings({ expression }, Array(5).fill(large))).toEqual([]);
  });
});

describe('secrets', () => {
  test("a Secret's data is absent, also from kubectl's copy of the object", async () => {
    const copy = { 'kubectl.kubernetes.io/last-applied-configuration': '{"data":{"pin":"MTIz"}}' };
    const secret = resource('Secret db', copy, { type: 'Opaque', data: { pin: 'MTIz' }, stringData: { pin: '123' } });
    const expression = `[object, oldObject].all(o, o.type == 'Opaque' && !has(o.data) && !has(o.stringData) &&
      !o.metadata.annotations.exists(key, o.metadata.annotations[key].contains('MTIz')))`;
    expect((await findings({ expression }, [written('update', secret)])).filter((one) => one.startsWith('!'))).toEqual(
      [],
    );
  });

  test.each([
    ["!object.data.url.contains('hunter2')", /^The policy "p" passed ConfigMap shop\/settings, but read \(hidden\)/],
    ['object.data[object.data.url] == 1', /^!.*No such key: db:\/\/\(hidden\)/],
    ["object.metadata.namespace != 'shop'", /^!.*does not allow/],
  ])('elsewhere they are hidden, but not in the identity: %s', async (expression, expected) => {
    const changes = [written('create', settings({ url: 'db://hunter2-long' }))];
    expect(await findings({ expression }, changes, { secrets: ['hunter2-long', 'shop'] })).toEqual([
      expect.stringMatching(expected),
    ]);
  });
});

describe('examples/policies.yaml', () => {
  const file = readFileSync('examples/policies.yaml', 'utf8');
  const good = {
    name: 'app',
    image: 'registry:5000/app:1.2',
    resources: { requests: { cpu: '100m', memory: '64Mi' } },
  };
  const broken = (messages: string[]) =>
    messages.map((message) => /^!.*policy "(.+)" does not allow/.exec(message)?.[1] ?? message);

  test.each([
    [{}, []],
    [{ containers: [{ ...good, image: `app@sha256:${'0'.repeat(64)}`, securityContext: { privileged: false } }] }, []],
    [{ containers: [good, { ...good, image: 'app:latest' }] }, ['pinned-images']],
    [{ initContainers: [{ image: 'registry:5000/app' }] }, ['pinned-images']],
    [{ containers: [{ ...good, resources: { requests: { cpu: 1 } } }] }, ['resource-requests']],
    [{ containers: [{ image: 'app:1' }] }, ['resource-requests']],
    [{ initContainers: [{ ...good, securityContext: { privileged: true } }] }, ['no-privileged-pods']],
  ])('judges the pod %j alike in each kind of workload', async (fields, expected) => {
    const spec = { containers: [good], ...fields };
    for (const object of [
      resource('Pod app', {}, { spec }),
      resource('Deployment app', {}, { spec: { template: { spec } } }),
      resource('CronJob app', {}, { apiVersion: 'batch/v1', spec: { jobTemplate: { spec: { template: { spec } } } } }),
    ]) {
      expect(broken(await findings(file, [written('create', object)]))).toEqual(expected);
    }
  });

  test.each([
    ['production', 'ConfigMap settings', ['no-deletion-in-production']],
    ['production', 'Deployment app', ['no-deletion-in-production']],
    ['production', 'ConfigMap settings-7b2mh5dk9c', []],
    ['staging', 'Deployment app', []],
  ])('in %s, deleting %s breaks %j', async (environment, name, expected) => {
    expect(broken(await findings(file, [change('delete', resource(name))], { environment }))).toEqual(expected);
  });
});
