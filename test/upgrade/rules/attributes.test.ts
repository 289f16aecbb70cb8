import { describe, expect, test } from 'vitest';
import { object, service } from '../../support/objects.ts';
import { env, heldIn, offered, Site, warningsIn, workload } from '../site.ts';

describe('labels', () => {
  test('labels and node selectors are only added, but version labels follow', () => {
    const web = (value, more) =>
      workload(
        'web',
        {},
        {
          labels: { tier: value, 'app.kubernetes.io/version': value, ...more },
          podSpec: { nodeSelector: { tier: value, ...more } },
        },
      );
    const site = new Site([web('1', { gone: 'x' })]);
    expect(heldIn(site.upgrade([web('2', { added: 'x' })]))).toEqual([
      'labels delete Deployment/web gone',
      'labels update Deployment/web tier',
    ]);
    const kept = { tier: '1', gone: 'x', added: 'x' };
    expect(site.get('Deployment/web').metadata.labels).toEqual({ ...kept, 'app.kubernetes.io/version': '2' });
    expect(site.pod('web').nodeSelector).toEqual(kept);
  });

  test('selectors stay, with the labels they need, so a Service keeps its pods', () => {
    const app = (version) => {
      const labels = { app: 'web', 'app.kubernetes.io/version': version };
      const web = workload('web', {}, { spec: { selector: { matchLabels: labels } } });
      web.spec.template.metadata.labels = labels;
      return [web, service('web', {}, { selector: labels })];
    };
    const site = new Site(app('1'));
    expect(offered(site.upgrade(app('2')))).toEqual([]);
    expect([...site.live.values()]).toEqual(app('1'));
  });
});

describe('k8sAttributes', () => {
  test('fields are added and updated one by one, never deleted, and replicas stay', () => {
    const tolerations = [{ key: 'gpu', value: '1' }];
    const site = new Site([
      workload(
        'web',
        { resources: { limits: { cpu: 0.5, memory: '1Gi' } } },
        { replicas: 1, podSpec: { hostPID: true, tolerations } },
      ),
    ]);
    site.main('web').resources.limits = { cpu: '500m', memory: '4Gi' };
    site.pod('web').tolerations.push({ key: 'mine' });
    const podSpec = { serviceAccountName: 'web', tolerations: [{ key: 'gpu', value: '2' }] };
    const result = site.upgrade([
      workload('web', { resources: { limits: { cpu: 2, memory: '1Gi' } } }, { replicas: 3, podSpec }),
    ]);
    expect(site.main('web').resources.limits).toEqual({ cpu: 2, memory: '4Gi' });
    expect(site.pod('web')).toMatchObject({
      hostPID: true,
      ...podSpec,
      tolerations: [...podSpec.tolerations, { key: 'mine' }],
    });
    expect(heldIn(result)).toEqual([
      'k8sAttributes delete Deployment/web spec.template.spec.hostPID',
      'k8sAttributes update Deployment/web spec.replicas',
    ]);
    expect(warningsIn(result)).toEqual([]);
  });

  test("a CronJob's pod is found under its job template", () => {
    const cron = (schedule, image, value) => {
      const { template } = workload('tick', { image, env: env({ A: value }) }).spec;
      return object('batch/v1', 'CronJob', 'tick', {}, { spec: { schedule, jobTemplate: { spec: { template } } } });
    };
    const site = new Site([cron('@daily', 'tick:1', '1')]);
    site.upgrade([cron('@hourly', 'tick:2', '2')]);
    expect(site.get('CronJob/tick')).toEqual(cron('@hourly', 'tick:2', '1'));
  });
});
