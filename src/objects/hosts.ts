// The host names for which an object takes traffic. `*` stands for every host, and `*.example.com` for all below it.
import { dig, mapsAt, stringAt, stringsAt } from '../base/json.ts';
import { groupKindOf, type KubeObject, type TypeRef } from './object.ts';

export const ANY_HOST = '*';
const EXTERNAL_DNS = 'external-dns.alpha.kubernetes.io/hostname';

function ingressHosts(ingress: KubeObject): string[] {
  const rules = mapsAt(ingress, 'spec', 'rules').map((rule) => stringAt(rule, 'host') || ANY_HOST);
  return rules.length === 0 && dig(ingress, 'spec', 'defaultBackend') ? [ANY_HOST] : rules;
}

/** A route without host names takes all of its gateway's. One that is attached to a Service, in a mesh, takes none. */
function gatewayRouteHosts(route: KubeObject): string[] {
  const hostnames = stringsAt(route, 'spec', 'hostnames');
  const isOnGateway = mapsAt(route, 'spec', 'parentRefs').some(({ kind }) => kind !== 'Service');
  return hostnames.length === 0 && isOnGateway ? [ANY_HOST] : hostnames;
}

/** Without a host or a subdomain, OpenShift makes up a host that contains the namespace. */
function openShiftHosts(route: KubeObject): string[] {
  const [host, subdomain] = [stringAt(route, 'spec', 'host'), stringAt(route, 'spec', 'subdomain')];
  if (!host) return subdomain ? [`${subdomain}.(the router's domain)`] : [];
  return [stringAt(route, 'spec', 'wildcardPolicy') === 'Subdomain' ? host.replace(/^[^.]+/, '*') : host];
}

/** In the mesh, a short name means a Service of the object's own namespace, and `exportTo: [.]` affects no other. */
function istioHosts(service: KubeObject): string[] {
  const hosts = stringsAt(service, 'spec', 'hosts');
  if (stringsAt(service, 'spec', 'gateways').some((gateway) => gateway !== 'mesh')) return hosts;
  return stringsAt(service, 'spec', 'exportTo').join() === '.' ? [] : hosts.filter((host) => /[.*]/.test(host));
}

/** A rule that names no `Host`, such as one with only a path or a `HostRegexp`, may match any. */
function traefikHosts(route: KubeObject): string[] {
  return mapsAt(route, 'spec', 'routes').flatMap((rule) => {
    const lists = stringAt(rule, 'match')?.match(/(?<=\bHost(?:Header)?\()[^)]+/g);
    return lists?.join().match(/[^\s`",]+/g) ?? ANY_HOST;
  });
}

/** A proxy without a virtual host serves only what another one hands to it. */
function contourHosts(proxy: KubeObject): string[] {
  const host = stringAt(proxy, 'spec', 'virtualhost', 'fqdn');
  return host ? [host] : [];
}

const HOSTS_BY_KIND: Record<string, (object: KubeObject) => string[]> = {
  'Ingress.networking.k8s.io': ingressHosts,
  'HTTPRoute.gateway.networking.k8s.io': gatewayRouteHosts,
  'GRPCRoute.gateway.networking.k8s.io': gatewayRouteHosts,
  'TLSRoute.gateway.networking.k8s.io': gatewayRouteHosts,
  'Route.route.openshift.io': openShiftHosts,
  'VirtualService.networking.istio.io': istioHosts,
  'IngressRoute.traefik.io': traefikHosts,
  'IngressRoute.traefik.containo.us': traefikHosts,
  'HTTPProxy.projectcontour.io': contourHosts,
};

export function routesTraffic(type: TypeRef): boolean {
  return Object.hasOwn(HOSTS_BY_KIND, groupKindOf(type));
}

/** Includes the names that ExternalDNS would point at the object. */
export function hostsOf(object: KubeObject): string[] {
  const published = object.metadata.annotations?.[EXTERNAL_DNS]?.split(',') ?? [];
  const hosts = [...(HOSTS_BY_KIND[groupKindOf(object)]?.(object) ?? []), ...published];
  return [...new Set(hosts.map((host) => host.trim().toLowerCase().replace(/\.$/, '')).filter(Boolean))];
}

/** Whether a rule for `pattern` gets the requests for `host`, which may be a wildcard too. */
export function covers(pattern: string, host: string): boolean {
  return pattern === host || (pattern.startsWith('*') && host.endsWith(pattern.slice(1)));
}
