import { describe, expect, test } from 'vitest';
import { configMap, object, service } from '../../support/objects.ts';
import { heldIn, marks, offered, Site, workload } from '../site.ts';

const role = (verbs, meta?) => object('rbac.authorization.k8s.io/v1', 'Role', 'reader', meta, { rules: [{ verbs }] });

describe('components', () => {
  test('a new one is added, a changed one updated, and a dropped one retained with its Service', () => {
    const site = new Site([workload('web'), workload('old'), service('old')]);
    const result = site.upgrade([workload('web', { image: 'web:2' }), workload('new')]);
    expect(site.main('web').image).toBe('web:2');
    expect(site.get('Deployment/new')).toEqual(workload('new'));
    expect(result.retained).toEqual(['apps/Deployment//old', '/Service//old']);
    expect(heldIn(result)).toEqual(['components delete Deployment/old', 'ports delete Service/old']);
  });

  test('one that was deleted in the cluster is made again', () => {
    const site = new Site([workload('web')]);
    site.live.clear();
    site.upgrade([workload('web')], { rules: { components: [] } });
    expect(site.get('Deployment/web')).toEqual(workload('web'));
  });

  test('without update and add, nothing of a component changes', () => {
    const site = new Site([workload('web')]);
    const next = [workload('web', { image: 'web:2' }), workload('new'), service('new')];
    const result = site.upgrade(next, { rules: { components: [] } });
    expect([...site.live.values()]).toEqual([workload('web')]);
    expect(heldIn(result)).toEqual(['components add Deployment/new', 'components update Deployment/web']);
    site.upgrade(next, { rules: { components: [] }, accept: offered(result) });
    expect([...site.live.values()]).toEqual(next);
  });

  test('the main container stays the main one when another is put first, or when it is renamed', () => {
    const containers = (...list) => [workload('web', {}, { podSpec: { containers: list } })];
    const site = new Site(containers({ name: 'app', image: 'app:1' }));
    site.upgrade(containers({ name: 'proxy', image: 'proxy:1' }, { name: 'app', image: 'app:2' }));
    expect(site.pod('web').containers.map(({ image }) => image)).toEqual(['proxy:1', 'app:2']);
    site.upgrade(containers({ name: 'server', image: 'app:3' }, { name: 'proxy', image: 'proxy:1' }));
    expect(site.pod('web').containers[1]).toEqual({ name: 'app', image: 'app:3' });
  });
});

describe('appPlugins', () => {
  const plugin = (mode, extra = {}) => configMap('injector', { mode }, marks({ attribute: 'plugin', ...extra }));

  test('one is added, and then neither updated nor deleted', () => {
    const site = new Site([plugin('a')]);
    expect(heldIn(site.upgrade([plugin('b')]))).toEqual(['appPlugins update ConfigMap/injector data.mode']);
    expect(heldIn(site.upgrade([]))).toEqual(['appPlugins delete ConfigMap/injector']);
    expect(site.get('ConfigMap/injector')).toEqual(plugin('a'));
  });

  test('one that someone else installed is not adopted', () => {
    const site = new Site();
    site.put(configMap('injector', { mode: 'theirs' }));
    const result = site.plan([plugin('a', { manifest: 'shop' })]);
    expect(result).toMatchObject({ objects: [], retained: [], held: [] });
    expect(result.notes[0].note.message).toContain('already installed');
  });
});

describe('k8sResources', () => {
  const policy = (spec) => object('networking.k8s.io/v1', 'NetworkPolicy', 'net', {}, { spec });

  test('an object is created, and then never written or deleted', () => {
    const site = new Site([role(['get'], { labels: { 'helm.sh/chart': 'shop-1' } })]);
    const result = site.upgrade([role(['get', 'list'], { labels: { 'helm.sh/chart': 'shop-2' } })]);
    expect(result.objects[0].write).toBe('none');
    expect(result.held).toEqual([
      {
        object: { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', name: 'reader' },
        row: 'k8sResources',
        verb: 'update',
        item: 'rules',
        reason: 'In an upgrade, other Kubernetes resources are not updated.',
        accept: 'accept: [{ row: k8sResources, object: Role/reader }]',
      },
    ]);
    expect(site.upgrade([]).retained).toHaveLength(1);
  });

  test("with update, it follows the source field by field, and keeps the operator's fields", () => {
    const rules = { k8sResources: ['add', 'update'] } as never;
    const site = new Site([policy({ podSelector: { matchLabels: { a: 'b' } }, egress: [{}] })]);
    site.get('NetworkPolicy/net').spec.ingress = [{}];
    expect(site.upgrade([policy({ podSelector: {} })], { rules }).held).toEqual([]);
    expect(site.get('NetworkPolicy/net').spec).toEqual({ podSelector: {}, ingress: [{}] });
  });

  test('ownership is recorded even on a frozen object', () => {
    const site = new Site();
    site.put(role(['get']));
    site.upgrade([role(['list'], marks({ manifest: 'shop' }))]);
    expect(site.get('Role/reader')).toEqual(role(['get'], marks({ manifest: 'shop' })));
  });
});
