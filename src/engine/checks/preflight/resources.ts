// What a pod requests and is limited to, counted as the scheduler and quotas count it.

import { type Json, type JsonMap, mapAt, mapsAt } from '../../../base/json.ts';
import type { KubeObject, TypeRef } from '../../../objects/object.ts';
import { quantityOf } from '../../../objects/quantity.ts';

export const LIMIT_RANGE: TypeRef = { apiVersion: 'v1', kind: 'LimitRange' };

export type Bound = 'requests' | 'limits';

/** The pod spec with the requests and limits that the server fills in. */
export function withDefaultResources(spec: JsonMap, limitRanges: KubeObject[]): JsonMap {
  const ranges = limitRanges
    .flatMap((range) => mapsAt(range, 'spec', 'limits'))
    .filter(({ type }) => type === 'Container');
  // Of these fields of a LimitRange, a later one replaces an earlier one.
  const merged = (...fields: string[]): JsonMap =>
    Object.assign({}, ...ranges.flatMap((range) => fields.map((field) => mapAt(range, field))));
  const defaultLimits = merged('max', 'default');
  const defaultRequests = merged('min', 'max', 'default', 'defaultRequest');
  const fill = (container: JsonMap): JsonMap => {
    const [requests, limits] = [mapAt(container, 'resources', 'requests'), mapAt(container, 'resources', 'limits')];
    const resources = {
      requests: { ...defaultRequests, ...limits, ...requests },
      limits: { ...defaultLimits, ...limits },
    };
    return { ...container, resources };
  };
  const [containers, initContainers] = ['containers', 'initContainers'].map((list) => mapsAt(spec, list).map(fill));
  return { ...spec, containers, initContainers };
}

export function amountOf(quantity: Json | undefined): number {
  return quantityOf(quantity ?? 0) || 0;
}

/** Init containers run one at a time, so only the largest counts. Sidecars keep running, so they add up. */
export function podAmount(spec: JsonMap, bound: Bound, resource: string): number {
  const amountIn = (holder: JsonMap): number => amountOf(mapAt(holder, 'resources', bound)[resource]);
  let sidecars = 0;
  let starting = 0;
  for (const container of mapsAt(spec, 'initContainers')) {
    starting = Math.max(starting, sidecars + amountIn(container));
    if (container.restartPolicy === 'Always') sidecars += amountIn(container);
  }
  const running = mapsAt(spec, 'containers').reduce((sum, container) => sum + amountIn(container), sidecars);
  const amount = amountIn(spec) || Math.max(starting, running);
  return amount === 0 && bound === 'limits' ? 0 : amount + amountOf(mapAt(spec, 'overhead')[resource]);
}

/** Whether `amount` is more than `limit`, apart from the rounding errors of sums such as 0.1 + 0.2. */
export function exceeds(amount: number, limit: number): boolean {
  return amount - limit > 1e-6;
}

export function formatAmount(resource: string, amount: number): string {
  const units = /memory|storage|hugepages/.test(resource) ? ['Ki', 'Mi', 'Gi', 'Ti'] : [];
  const power = units.findLastIndex((_, index) => amount > 0 && amount % 1024 ** (index + 1) === 0);
  if (power >= 0) return `${amount / 1024 ** (power + 1)}${units[power]}`;
  const thousandths = Math.round(amount * 1000);
  return thousandths % 1000 === 0 ? String(thousandths / 1000) : `${thousandths}m`;
}
