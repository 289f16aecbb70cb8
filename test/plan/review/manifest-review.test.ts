// Whether the plans that pull requests showed cover the plan of their merge.
import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { decodeFleetRecord } from '../../../src/action/gates/fleet-record.ts';
import { fitFleetRecord, inTermsOf } from '../../../src/action/gates/shared-records.ts';
import { jsonEqual } from '../../../src/base/json.ts';
import { fingerprintsOf, HAS_VERSION_1, uncoveredChanges } from '../../../src/contract/review.ts';
import { matchImages, overrideImages } from '../../../src/desired/source/images.ts';
import { objectId } from '../../../src/objects/object.ts';
import { sourceFacts } from '../../../src/plan/changes/source-facts.ts';
import { reviewManifest } from '../../../src/plan/review/manifest-review.ts';
import { SharedForms } from '../../../src/plan/review/shared-forms.ts';
import { Redactor } from '../../../src/secrets/redaction/redactor.ts';
import type { Loose } from '../../support/api.ts';
import { change, resource } from '../plans.ts';

/** A source, and the `--image` flags of its run. */
type Run = Loose[] | { objects: Loose[]; images: Record<string, string> };

function contentOf(run: Run, recorded: Loose[] = []): Loose {
  const { objects, images = {} } = Array.isArray(run) ? { objects: run } : run;
  const rendered = objects.map((object) => ({ object }));
  const given = matchImages(new Map(Object.entries(images)), rendered);
  return { ...overrideImages(rendered, given, recorded), unstablePaths: {} };
}

/** Plans an upgrade from `deployed` to `run`. The cluster has all that `failed` wrote since. */
function planOf(deployed: Run, run: Run, failed?: Run, id = 'target'): Loose {
  const previous = contentOf(deployed);
  const attempts = failed ? [contentOf(failed, previous.images)] : [];
  const content = contentOf(run, (attempts[0] ?? previous).images);
  const desired: Loose = { kind: 'deploy', content, imagePaths: content.paths, inherited: new Map() };
  desired.history = { previous, attempts };
  const byId = (...revisions) =>
    new Map<string, Loose>(revisions.flatMap(({ objects }) => objects.map(({ object }) => [objectId(object), object])));
  const [was, cluster, is] = [byId(previous), byId(previous, ...attempts), byId(content)];
  const runsNow = ({ directives }) => directives.stages.upgrade.length > 0;
  const objects = [...is].map(([id, source]) => {
    const live = cluster.get(id);
    const action = live ? (jsonEqual(live, source) ? 'unchanged' : 'update') : 'create';
    return change(action, source, { live, previous: was.get(id), facts: sourceFacts(was.get(id), source, desired) });
  });
  const deletions = [...cluster]
    .filter(([id]) => !is.has(id))
    .map(([, live]) => change('delete', live, { facts: [{ kind: 'deletes', path: [] }] }));
  const plan: Loose = {
    desired,
    deployType: 'upgrade',
    objects: objects.filter(runsNow),
    deletions: deletions.filter(runsNow),
  };
  const shared = new SharedForms();
  const review = reviewManifest(id, plan, new Redactor(), shared);
  const documents = (changes) => changes.map((each) => ({ ...each.ref, ...review.fingerprintsOf(each) }));
  const changes = [...plan.objects, ...plan.deletions].filter(({ action }) => action !== 'unchanged');
  const manifests = [{ ...review.whole, changes: documents(changes), stored: documents(review.stored) }];
  return { target: { id }, manifests, sharedFingerprints: shared.list() };
}

/** The fingerprints that `merge` finds in a fleet's comment which shows `plan`. */
function throughFleet(plan: Loose, merge: Loose): string[] {
  const origin = { head: '', commit: '', run: 1, startedAt: 1 };
  const { data } = fitFleetRecord(origin, [{ slot: '', plan, record: { format: 2, ...origin } }]);
  const { fingerprints, outlines = [] } = inTermsOf(merge, decodeFleetRecord(data).records[0].record).plan;
  return [...fingerprints, ...outlines];
}

/** The kinds of the objects that the merge is refused for. A fleet's comments must give the same answer. */
function refused(merge: Loose, ...reviews: Loose[]): string {
  const uncovered = uncoveredChanges(merge, new Set(reviews.flatMap((plan) => fingerprintsOf(plan))));
  expect(uncoveredChanges(merge, new Set(reviews.flatMap((plan) => throughFleet(plan, merge))))).toEqual(uncovered);
  return [...new Set(uncovered.map(({ change }) => change.kind))].sort().join(' ');
}

const hashOf = (data: object) => `f${createHash('sha256').update(JSON.stringify(data)).digest('hex')}`;
const settings = (data: object) => resource('ConfigMap settings', {}, { data });

function workload(name: string, container: object = {}, pod: object = {}, annotations = {}): Loose {
  const spec = { containers: [{ name: 'main', image: 'shop/app:1', ...container }], ...pod };
  return resource(`Deployment ${name}`, {}, { spec: { template: { metadata: { annotations }, spec } } });
}

describe.each([
  ['ConfigMap', 'envFrom', (name) => workload('web', { envFrom: [{ configMapRef: { name } }] })],
  ['ConfigMap', 'a volume', (name) => workload('web', {}, { volumes: [{ name: 'flags', configMap: { name } }] })],
  ['ConfigMap', 'an argument', (name) => workload('web', { args: [`--config=shop/${name}`] })],
  ['Secret', 'imagePullSecrets', (name) => workload('web', {}, { imagePullSecrets: [{ name }] })],
])('a generated %s in %s', (kind, _, user) => {
  const source = (changes = {}, suffix?: string) => {
    const data = JSON.parse(JSON.stringify({ a: '1', b: '1', c: '1', ...changes }));
    const name = `flags-${suffix ?? hashOf(data).slice(0, 10)}`;
    return [{ apiVersion: 'v1', kind, metadata: { name, namespace: 'shop' }, data }, user(name)];
  };
  const [base, a, b, both] = [source(), source({ a: '2' }), source({ b: '2' }), source({ a: '2', b: '2' })];
  const [first, second] = [planOf(base, a), planOf(base, b)];

  test.each([
    ['after the other was deployed', planOf(a, both), [second]],
    ['with the other, whose run was dropped', planOf(base, both), [first, second]],
    ['with the other, whose run failed', planOf(base, both, a), [first, second]],
    ['a removed key', planOf(a, source({ a: '2', c: undefined })), [planOf(base, source({ c: undefined }))]],
    ['the removal of the generator', planOf(a, []), [planOf(base, [])]],
  ])('deploys: %s', (_, merge, reviews) => expect(refused(merge, ...reviews)).toBe(''));

  test.each([
    ['no review', planOf(base, a), []],
    ['another key', planOf(base, both), [second]],
    ['another value', planOf(base, source({ b: '3' })), [second]],
    ['a removed key', planOf(base, source({ b: '2', c: undefined })), [second]],
    ['a new suffix on the same data', planOf(base, source({}, 'abcdef0123')), [second]],
    ['the removal of the generator', planOf(base, []), [second]],
    ['the return from what a failed run wrote', planOf(base, base, a), [first]],
  ])('is refused: %s', (_, merge, reviews) => expect(refused(merge, ...reviews)).not.toBe(''));

  test('a new user of it deploys after its data has changed', () => {
    const withJob = ([generated, web]) => [generated, web, { ...web, metadata: { ...web.metadata, name: 'job' } }];
    expect(refused(planOf(a, withJob(a)), planOf(base, withJob(base)))).toBe('');
    expect(refused(planOf(withJob(base), withJob(b)), second)).toBe('');
  });

  test('a review with facts of version 1 covers the same change, and no other', () => {
    const old = second.manifests[0].changes.flatMap(({ version1, facts }) => version1?.facts ?? facts);
    const count = (merge, ...marks) => uncoveredChanges(merge, new Set([...old, ...marks])).length;
    expect([count(second, HAS_VERSION_1), count(second) > 0, count(first, HAS_VERSION_1) > 0]).toEqual([0, true, true]);
  });
});

test('names that end in a date, or that share all but a hash, are different objects', () => {
  for (const [one, other] of [
    ['20240101', '20240102'],
    ['abcdef01', 'abcdef02'],
  ]) {
    const [x, y] = [one, other].map((suffix) => resource(`ConfigMap dump-${suffix}`));
    expect(refused(planOf([x, y], [x]), planOf([x, y], [y]))).toBe('ConfigMap');
  }
});

describe('a checksum annotation', () => {
  const user = (name, checksum, key = 'checksum/config') =>
    workload(name, { envFrom: [{ configMapRef: { name: 'settings' } }] }, {}, { [key]: checksum });
  const source = (data, length, names = ['web']) => [
    settings(data),
    ...names.map((name) => user(name, hashOf(data).slice(0, length))),
  ];
  const [base, a, b, both] = [
    { a: 1, b: 1 },
    { a: 2, b: 1 },
    { a: 1, b: 2 },
    { a: 2, b: 2 },
  ];

  test.each([64, 8])('of %i digits follows from the data', (length) => {
    const review = planOf(source(base, length), source(b, length));
    expect(refused(planOf(source(a, length), source(both, length)), review)).toBe('');
    expect(refused(planOf(source(base, length, ['web', 'new']), source(b, length, ['web', 'new'])), review)).toBe('');
    expect(refused(planOf(source(base, length), source(both, length)), review)).toBe('ConfigMap');
  });

  test('is a fact when no configuration changes, or when it is some other hash', () => {
    const [old, next] = [hashOf(base), hashOf(b)];
    expect(refused(planOf([settings(base), user('web', old)], [settings(base), user('web', next)]))).toBe('Deployment');
    const merge = planOf([settings(base), user('web', old, 'commit')], [settings(b), user('web', next, 'commit')]);
    expect(refused(merge, planOf([settings(base)], [settings(b)]))).toBe('Deployment');
  });
});

describe('an image from CI', () => {
  const [web, report] = [workload('web'), workload('report')];
  const proxy = (image) => workload('proxy', { image });
  const built = (tag, ...objects) => ({ objects, images: { app: `registry.test/app:${tag}` } });
  const code = planOf(built('a', web), built('b', web));

  test.each([
    [
      'lands on a workload that was added meanwhile',
      planOf(built('c', web, report), built('d', web, report)),
      [code],
      '',
    ],
    ['lands there for the first time', planOf([web, report], built('d', web, report)), [code], ''],
    [
      'lands on a reviewed new workload',
      planOf([web], built('d', web, report)),
      [code, planOf([web], [web, report])],
      '',
    ],
    ['stays on a reviewed new workload', planOf(built('c', web), [web, report]), [planOf([web], [web, report])], ''],
    ['has no review', code, [], 'Deployment'],
    ['lands on an unreviewed workload', planOf(built('a', web), built('b', web, report)), [code], 'Deployment'],
    [
      'replaces another image',
      planOf(built('a', web, proxy('nginx:1')), built('b', web, proxy('shop/app:1'))),
      [code],
      'Deployment',
    ],
    [
      'has another name',
      planOf([proxy('nginx:1')], { objects: [proxy('nginx:1')], images: { nginx: 'nginx:2' } }),
      [code],
      'Deployment',
    ],
  ])('%s', (_, merge, reviews, kinds) => expect(refused(merge, ...reviews)).toBe(kinds));
});

describe('a new object', () => {
  const created = (data) => planOf([], [settings(data)]);
  const first = { a: 1, b: 1, c: 1 };

  test.each([
    ['as reviewed', first, [], ''],
    ['with a field removed', { a: 1, b: 1 }, [], 'ConfigMap'],
    ['with a field added', { ...first, d: 1 }, [], 'ConfigMap'],
    ['with a reviewed removal', { a: 1, b: 1 }, [{ a: 1, b: 1 }], ''],
    [
      'with two reviewed edits',
      { a: 2, b: 2, c: 1 },
      [
        { ...first, a: 2 },
        { ...first, b: 2 },
      ],
      '',
    ],
    [
      'with two reviewed additions',
      { ...first, d: 1, e: 1 },
      [
        { ...first, d: 1 },
        { ...first, e: 1 },
      ],
      '',
    ],
    [
      'with two reviewed removals',
      { c: 1 },
      [
        { b: 1, c: 1 },
        { a: 1, c: 1 },
      ],
      '',
    ],
    ['without a field that was edited', { b: 1, c: 1 }, [{ ...first, a: 2 }], 'ConfigMap'],
  ])('%s', (_, merged, edits, kinds) => {
    expect(refused(created(merged), ...[first, ...edits].map(created))).toBe(kinds);
  });
});

test('a new container is covered only whole', () => {
  const main = { name: 'main', image: 'app:1' };
  const added = (side) =>
    planOf([workload('web', {}, { containers: [main] })], [workload('web', {}, { containers: [main, side] })]);
  const [bare, secured] = [{}, { securityContext: { runAsNonRoot: true } }].map((more) =>
    added({ name: 'side', image: 'side:1', ...more }),
  );
  expect([refused(secured, secured), refused(bare, secured), refused(bare, secured, bare)]).toEqual([
    '',
    'Deployment',
    '',
  ]);
});

describe('after a failed run', () => {
  const [good, bad] = [[settings({ mode: 'good' })], [settings({ mode: 'bad' })]];
  const added = [settings({ mode: 'good', more: 'bad' })];

  test.each([
    ['a changed value goes back', planOf(good, good, bad), [planOf(good, bad)], 'ConfigMap'],
    ['an added field goes', planOf(good, good, added), [planOf(good, added)], 'ConfigMap'],
    ['a removed field returns', planOf(added, added, good), [planOf(added, good)], 'ConfigMap'],
    ['a revert was planned after the failure', planOf(good, good, bad), [planOf(good, good, bad)], ''],
    [
      'another key changes',
      planOf(good, [settings({ mode: 'bad', a: 1 })], bad),
      [planOf(good, bad), planOf(good, [settings({ mode: 'good', a: 1 })])],
      '',
    ],
  ])('%s', (_, merge, reviews, kinds) => expect(refused(merge, ...reviews)).toBe(kinds));
});

describe.each([
  ['a rollback hook', { 'helm.sh/hook': 'pre-rollback' }, 'Job'],
  ['an uninstall hook', { 'helm.sh/hook': 'post-delete' }, 'Job'],
  ['an object of other deploys', { 'deploy-on': 'install,rollback' }, ''],
])('%s', (_, annotations, whenDropped) => {
  const stored = (spec) => [resource('Job later', annotations, { spec })];
  const [one, two] = [stored({ image: 'one', user: 1 }), stored({ image: 'two', user: 1 })];

  test.each([
    ['is added', planOf([], one), [], 'Job'],
    ['is changed', planOf(one, two), [], 'Job'],
    ['is dropped', planOf(one, []), [], whenDropped],
    ['loses a reviewed field', planOf([], stored({ image: 'one' })), [planOf([], one)], 'Job'],
    ['is reviewed', planOf(one, two), [planOf(one, two)], ''],
    ['stays', planOf(one, one), [], ''],
  ])('%s', (_, merge, reviews, kinds) => expect(refused(merge, ...reviews)).toBe(kinds));
});

test("a chart's test is never run, and so is not reviewed", () => {
  expect(refused(planOf([], [resource('Job check', { 'helm.sh/hook': 'test' })]))).toBe('');
});

describe('shared forms', () => {
  const formsOf = (id: string, namespace: string, password = 'YQ==', mode = 'fast') => {
    const objects = [settings({ mode }), resource('Secret login', {}, { data: { password } }), workload('web')];
    const placed = objects.map((object) => ({ ...object, metadata: { ...object.metadata, namespace } }));
    return planOf([], placed, undefined, id).sharedFingerprints.map(([, shared]) => shared);
  };
  const hashes = (forms: string[]) => forms.map((form) => form.split('.')[1]);

  test('are equal in every target, and differ only by their scope in another namespace', () => {
    expect(formsOf('staging', 'shop')).toEqual(formsOf('production', 'shop'));
    expect(hashes(formsOf('staging', 'shop'))).toEqual(hashes(formsOf('production', 'other')));
    expect(formsOf('staging', 'other').filter((form) => formsOf('staging', 'shop').includes(form))).toEqual([]);
  });

  test("depend on values, but not on a Secret's", () => {
    expect(formsOf('staging', 'shop', 'Yg==')).toEqual(formsOf('staging', 'shop'));
    expect(formsOf('staging', 'shop', 'YQ==', 'slow')).not.toEqual(formsOf('staging', 'shop'));
  });
});
