import { describe, expect, test } from 'vitest';
import { advanceBaseline } from '../../src/upgrade/baseline.ts';
import { configMap, service } from '../support/objects.ts';
import { env, heldIn, marks, offered, Site, warningsIn, workload } from './site.ts';

const release = (version) => ['a', 'b'].map((name) => workload(name, { image: `${name}:${version}` }));

describe('select', () => {
  test('an unselected component is not written, and catches up later', () => {
    const site = new Site(release(1));
    const { objects, notes } = site.upgrade([...release(2), service('b')], { select: ['a'] });
    expect(objects.map(({ write }) => write)).toEqual(['apply', 'none']);
    expect(notes[0].note.message).toBe('Not in upgradePolicy.select, so not upgraded: b.');
    site.upgrade(release(2));
    expect([...site.live.values()]).toEqual(release(2));
  });

  test('unknown names are errors that list the valid ones', () => {
    expect(() => new Site(release(1), { select: ['c'] })).toThrow(
      'upgradePolicy.select names the unknown component "c". The components are: a, b.',
    );
    expect(() => new Site(release(1), { components: { c: { connectsTo: [] } } })).toThrow(
      'upgradePolicy.components names',
    );
    expect(() => new Site([configMap('x', {}, marks({ attribute: 'plugn' }))])).toThrow(
      expect.objectContaining({ remedy: expect.stringMatching(/config-file.*Did you mean "plugin"/) }),
    );
  });
});

describe('the baseline', () => {
  const probed = workload('a', { env: env({ A: '1' }), livenessProbe: { tcpSocket: { port: 1 } } });

  test('starts from the last revision when the policy is turned on', () => {
    const site = new Site();
    site.put(probed);
    site.main('a').image = 'hotfix';
    const { notes } = site.upgrade([workload('a', { env: env({ A: '1' }) })], { previous: [probed] });
    expect(site.main('a')).toEqual({ name: 'a', image: 'hotfix', env: env({ A: '1' }) });
    expect(notes[0].note.message).toContain('The upgrade policy is now on');
  });

  test('without any, nothing is deleted and add-only rules keep the cluster', () => {
    const site = new Site();
    site.put(probed, configMap('old'));
    const result = site.upgrade([workload('a', { image: 'a:2', env: env({ A: '2' }) })]);
    expect(site.main('a')).toEqual({ ...probed.spec.template.spec.containers[0], image: 'a:2' });
    expect(result.retained).toEqual(['/ConfigMap//old']);
    expect(warningsIn(result).at(-1)).toContain('No earlier source is known');
  });

  test.each([true, false])('advances only for what a partial run wrote (first run: %s)', (first) => {
    const site = new Site(release(1));
    if (first) site.baseline = undefined;
    const { objects, baseline } = site.plan(release(2), { previous: release(1) });
    site.put(objects[0].target);
    site.baseline = advanceBaseline(site.baseline, baseline, new Set(['apps/Deployment//b']));
    site.main('a').image = 'hotfix';
    expect(warningsIn(site.upgrade(release(2), { previous: release(1) }))).toEqual([]);
    expect([site.main('a').image, site.main('b').image]).toEqual(['hotfix', 'b:2']);
  });

  test.each([
    [{ formatVersion: 2 }, 'from a newer tazuna'],
    [{ formatVersion: 1, objects: [{ id: 1 }] }, 'damaged at objects.0'],
    ['text', 'damaged at its top level'],
  ])('refuses %j', (baseline, message) => {
    const site = new Site();
    site.baseline = baseline;
    expect(() => site.plan(release(1))).toThrow(message);
  });
});

test('an accepted deletion is still accepted after a run that did not prune', () => {
  const site = new Site([workload('a', { envFrom: [{ configMapRef: { name: 'old' } }] }), configMap('old')]);
  const accept = [{ row: 'configGroups' as const }];
  site.upgrade([workload('a')], { accept });
  site.put(configMap('old'));
  expect(site.plan([workload('a')], { accept })).toMatchObject({ retained: [], held: [] });
});

describe('hash-suffixed ConfigMaps', () => {
  const [OLD, NEW] = ['conf-2456789bcd', 'conf-fghkmt2456'];
  const mounting = (name) => workload('a', {}, { podSpec: { volumes: [{ name: 'conf', configMap: { name } }] } });
  const reading = (component, name) => workload(component, { envFrom: [{ configMapRef: { name } }] });

  test("are merged into the new name, with the operator's keys, and references follow", () => {
    const site = new Site([mounting(OLD), configMap(OLD, { file: '1', gone: '1' })]);
    site.get(`ConfigMap/${OLD}`).data.mine = '1';
    site.get(`ConfigMap/${OLD}`).metadata.uid = 'old';
    const next = [mounting(NEW), configMap(NEW, { file: '2' })];
    const result = site.upgrade(next);
    expect([...site.live.values()]).toEqual([mounting(NEW), configMap(NEW, { file: '2', gone: '1', mine: '1' })]);
    expect(heldIn(result)).toEqual([`configFiles delete ConfigMap/${NEW} gone`]);
    expect(offered(result)).toEqual([{ row: 'configFiles', object: 'ConfigMap/conf', item: 'gone' }]);
    expect(site.upgrade(next, { accept: offered(result) }).held).toEqual([]);
  });

  test('are merged from the one in use into one that was never pruned', () => {
    const site = new Site([mounting(NEW), configMap(NEW, { file: '2' })]);
    site.get(`ConfigMap/${NEW}`).data.mine = '1';
    site.put(configMap(OLD, { file: '1' }));
    site.get(`ConfigMap/${OLD}`).metadata.uid = 'old';
    site.upgrade([mounting(OLD), configMap(OLD, { file: '1' })]);
    expect(site.get(`ConfigMap/${OLD}`)).toMatchObject({ metadata: { uid: 'old' }, data: { file: '1', mine: '1' } });
  });

  test('do not pile up in envFrom, and the old one stays while an unselected component reads it', () => {
    const source = (name, data) => [reading('a', name), reading('b', name), configMap(name, data)];
    const site = new Site(source(OLD, { A: '1' }));
    expect(site.upgrade(source(NEW, { A: '2', B: '2' }), { select: ['a'] }).retained).toEqual([`/ConfigMap//${OLD}`]);
    expect([site.get('Deployment/a'), site.get('Deployment/b')]).toEqual([reading('a', NEW), reading('b', OLD)]);
    site.upgrade(source(NEW, { A: '2', B: '2' }));
    expect([...site.live.values()]).toEqual(source(NEW, { A: '1', B: '2' }));
  });

  test('keep their old name while their own component is not selected', () => {
    const source = (name) => [
      reading('a', name),
      workload('b'),
      configMap(name, { A: name }, marks({ component: 'b' })),
    ];
    const site = new Site(source(OLD));
    site.upgrade(source(NEW), { select: ['a'] });
    expect([...site.live.values()]).toEqual(source(OLD));
  });
});
