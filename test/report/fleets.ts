// Fleets of the small shop in samples.ts.
import type { ViewedTarget } from '../../src/report/markdown/fleet/target.ts';
import { change, compared, deployment, manifest, object, planOf } from './samples.ts';

interface Shop {
  region?: string;
  replicas?: number;
  namespace?: string;
  dropsVolume?: boolean;
}

/** A release that raises the image and a timeout everywhere, and sets the region and perhaps the replicas. */
export function shopPlan(name: string, { region = name, replicas = 2, namespace = 'shop', dropsVolume }: Shop = {}) {
  const placed = (one) => ({ ...one, metadata: { ...one.metadata, namespace } });
  const api = (tag: string, count: number) =>
    placed(deployment({ image: `registry.example/api:${tag}` }, { replicas: count }));
  const settings = (more: object) =>
    placed(object('v1', 'ConfigMap', 'settings', { data: { mode: 'fast', timeout: '30', workers: '4', ...more } }));
  const update = (before, after) => change('update', after, compared(before, after));
  const uploads = placed(
    object('v1', 'PersistentVolumeClaim', 'uploads', { spec: { accessModes: ['ReadWriteOnce'] } }),
  );
  const destructive = `Deletes PersistentVolumeClaim ${namespace}/uploads and its data.`;
  const changes = [
    update(api('1.4.1', 2), api('1.5.0', replicas)),
    update(settings({}), settings({ region, timeout: '60' })),
    ...(dropsVolume ? [change('delete', uploads, { ...compared(uploads, undefined), destructive })] : []),
  ];
  return planOf([manifest('app', changes), manifest('infra', [])], { digest: `digest-of-${name}` });
}

export function target(name: string, more: Partial<ViewedTarget> = {}): ViewedTarget {
  return { name, project: 'tazuna.yaml', after: [], ...more };
}

const shop = (name: string, after: string[], options?: Shop) => target(name, { after, plan: shopPlan(name, options) });
const staging = { ...shop('staging', [], { region: 'eu' }), soakMs: 600_000 };
const unreachable = { code: 'no-cluster', message: 'cannot reach the API server', remedy: 'Check the kubeconfig.' };
const hold = (message: string) => ({ severity: 'warning', topic: 'hold', message });
const unchanged = planOf([manifest('app', [])]);

export const two = [staging, shop('production', ['staging'], { region: 'eu', replicas: 6 })];

export const four = [
  {
    ...staging,
    plan: { ...staging.plan, notes: [hold('This brings back what was rolled back in app: Deployment shop/api.')] },
  },
  shop('prod-eu', ['staging'], { region: 'eu', replicas: 6, dropsVolume: true }),
  shop('prod-us', ['prod-eu'], { region: 'us', replicas: 6 }),
  target('prod-ap', { after: ['prod-eu'], error: unreachable }),
];

const edges = Array.from({ length: 47 }, (_, index) => `edge-${String(index + 1).padStart(2, '0')}`);

export const fifty = [
  { ...shop('staging', [], { namespace: 'shop-staging', dropsVolume: true }), soakMs: 600_000 },
  ...['canary-eu', 'canary-us'].map((name) => shop(name, ['staging'], { namespace: `shop-${name}` })),
  ...edges.map((name, index) =>
    shop(name, ['canary-eu', 'canary-us'], { namespace: `shop-${name}`, replicas: index % 20 === 0 ? 8 : 2 }),
  ),
];

/** One project with changes, one that is held in staging, and two that have nothing to show. */
export const monorepo = ['shop', 'search', 'wiki', 'blog'].flatMap((project) =>
  ['staging', 'production'].map((environment) => {
    const held = manifest('app', [], { status: 'held', notes: [hold('Held after a rollback.')] });
    const isHeld = project === 'search' && environment === 'staging';
    return target(`${project} ${environment}`, {
      project,
      after: environment === 'production' ? [`${project} staging`] : [],
      plan: project === 'shop' ? shopPlan(environment, { region: 'eu' }) : isHeld ? planOf([held]) : unchanged,
    });
  }),
);
