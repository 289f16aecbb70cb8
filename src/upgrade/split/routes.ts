// Ingresses, HTTPRoutes and monitors. The server treats their lists as single values, so they are merged here.
import { dig, hashJson, type Json, mapAt, mapsAt, stringAt } from '../../base/json.ts';
import type { KubeObject } from '../../objects/object.ts';
import {
  byFields,
  ensureList,
  listUnits,
  pruneEmpty,
  type Traits,
  type Unit,
  withDistinctKeys,
} from '../units/unit.ts';
import { objectUnits } from './metadata.ts';

const HTTP_RULE: Traits = { row: 'httpRules' };
const MONITORING_POINT: Traits = { row: 'monitoringPoints' };
const RULES = ['spec', 'rules'];
const PATHS = ['http', 'paths'];

/** Adds a unit for each remaining field. `lists` are the lists under `spec` that `units` already cover. */
function withOtherFields(object: KubeObject, traits: Traits, lists: string[], units: Unit[]): Unit[] {
  const others = objectUnits(object, traits, ([, field = '']) =>
    lists.includes(field)
      ? undefined
      : { ...traits, whole: field === 'defaultBackend' || field === 'namespaceSelector' },
  );
  return [...units, ...others];
}

/** A path is identified by host and path, whichever of the host's rules contains it. */
function ingressPathUnits(ingress: KubeObject): Unit[] {
  const units = mapsAt(ingress, ...RULES).flatMap((rule) => {
    const address = (path: Json): string => `${rule.host ?? '*'}${stringAt(path, 'path') ?? '/'}`;
    return listUnits(rule, PATHS, { identify: address, describe: () => HTTP_RULE }).map(
      (unit): Unit => ({
        ...unit,
        insertInto: (holder) => {
          const existing = mapsAt(holder, ...RULES).find((other) => other.host === rule.host);
          const parent = existing ?? (rule.host === undefined ? {} : { host: rule.host });
          if (!existing) ensureList(holder, RULES).push(parent);
          unit.insertInto(parent);
        },
        replace: (next) => {
          unit.replace(next);
          if (rule.http !== undefined) return;
          const rules = ensureList(ingress, RULES);
          rules.splice(rules.indexOf(rule), 1);
          pruneEmpty(ingress, RULES);
        },
      }),
    );
  });
  return withDistinctKeys(units);
}

function ingressUnits(ingress: KubeObject): Unit[] {
  const tls = listUnits(ingress, ['spec', 'tls'], {
    identify: (entry) => `tls ${(byFields('hosts')(entry) || '*').split(',').sort().join(',')}`,
    describe: () => HTTP_RULE,
  });
  return withOtherFields(ingress, HTTP_RULE, ['rules', 'tls'], [...ingressPathUnits(ingress), ...tls]);
}

/** Identifies a match, with or without the CRD's defaults. Header and query values are hashed: they may be tokens. */
function describeMatch(match: Json): string {
  const conditions = ['headers', 'queryParams'].flatMap((field) => mapsAt(match, field).map(byFields('name', 'value')));
  const type = stringAt(match, 'path', 'type');
  const words = [
    stringAt(match, 'method'),
    type === 'PathPrefix' ? undefined : type,
    stringAt(match, 'path', 'value') ?? '/',
    conditions.length > 0 ? hashJson(conditions).slice(0, 4) : undefined,
  ];
  return words.filter(Boolean).join(' ');
}

function httpRouteUnits(route: KubeObject): Unit[] {
  const rules = listUnits(route, RULES, {
    identify: (rule) => stringAt(rule, 'name') ?? (mapsAt(rule, 'matches').map(describeMatch).join(', ') || '/'),
    describe: () => HTTP_RULE,
  });
  const hostnames = listUnits(route, ['spec', 'hostnames'], { identify: String, describe: () => HTTP_RULE });
  return withOtherFields(route, HTTP_RULE, ['rules', 'hostnames'], [...rules, ...hostnames]);
}

export function routeUnits(route: KubeObject): Unit[] {
  return route.kind === 'Ingress' ? ingressUnits(route) : httpRouteUnits(route);
}

export function monitorUnits(monitor: KubeObject): Unit[] {
  const list = monitor.kind === 'PodMonitor' ? 'podMetricsEndpoints' : 'endpoints';
  const portOf = byFields('port', 'portNumber', 'targetPort');
  const endpoints = listUnits(monitor, ['spec', list], {
    identify: (endpoint) => `${portOf(endpoint)} ${dig(mapAt(endpoint), 'path') ?? '/metrics'}`,
    describe: (endpoint) => ({ ...MONITORING_POINT, item: portOf(endpoint), kin: portOf(endpoint), verbatim: true }),
  });
  return withOtherFields(monitor, MONITORING_POINT, [list], endpoints);
}
