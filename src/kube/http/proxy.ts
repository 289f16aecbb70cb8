import type { Agent } from 'node:http';
import { BlockList, isIP } from 'node:net';
import type { SecureContext } from 'node:tls';
import { TazunaError } from '../../base/errors.ts';
import type { KubeContext } from '../kubeconfig/context.ts';
import { tlsOptions } from './tls-options.ts';

export type Route = Pick<KubeContext, 'server' | 'cluster' | 'env'>;

export function hostOf(server: URL): string {
  return server.hostname.replace(/^\[|\]$/g, '');
}

export function portOf(server: URL): string {
  return server.port || (server.protocol === 'https:' ? '443' : '80');
}

/** The proxy that kubectl would use: Go's rules differ from curl's, and know address ranges. */
export function proxyFor({ server, cluster, env }: Route): string | undefined {
  if (cluster['proxy-url']) return cluster['proxy-url'];
  const proxy = server.protocol === 'https:' ? env.HTTPS_PROXY || env.https_proxy : env.HTTP_PROXY || env.http_proxy;
  const host = hostOf(server);
  if (!proxy || host === 'localhost' || inRange(host, '127.0.0.0/8') || inRange(host, '::1')) return undefined;
  const exceptions = (env.NO_PROXY || env.no_proxy || '').toLowerCase().split(',');
  if (exceptions.some((exception) => matchesNoProxy(exception.trim(), server))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

function matchesNoProxy(exception: string, server: URL): boolean {
  if (exception === '*') return true;
  const [, name = exception, port] = /^\[(.+)\]:(\d+)$/.exec(exception) ?? /^([^:]+):(\d+)$/.exec(exception) ?? [];
  if (!name || (port && port !== portOf(server))) return false;
  const host = hostOf(server);
  if (isIP(host)) return inRange(host, name);
  const domain = name.replace(/^\*(?=\.)/, '');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

/** `range` is an address or a CIDR block. Anything else matches no host. */
function inRange(host: string, range: string): boolean {
  const [address = '', prefix] = range.split('/');
  if (!isIP(host) || isIP(address) !== isIP(host)) return false;
  const [family, width] = isIP(host) === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  const bits = Number(prefix ?? width);
  if (!Number.isInteger(bits) || bits < 0 || bits > width) return false;
  const block = new BlockList();
  block.addSubnet(address, bits, family);
  return block.check(host, family);
}

/** Returns a factory of keep-alive agents. `closed` also aborts connections to an HTTP proxy that are still opening. */
export async function proxyAgentFactory(
  proxy: string,
  route: Route,
  closed: AbortSignal,
): Promise<(tls: SecureContext) => Agent> {
  const options = { keepAlive: true };
  if (URL.canParse(proxy) && /^https?:/i.test(proxy)) {
    const { HttpsProxyAgent } = await import('https-proxy-agent');
    // kubectl checks an https:// proxy with the cluster's TLS settings.
    const host = hostOf(new URL(proxy));
    return (tls) => new HttpsProxyAgent(proxy, { ...options, ...tlsOptions(route.cluster, host, tls), signal: closed });
  }
  if (URL.canParse(proxy) && /^socks5h?:/i.test(proxy)) {
    const { SocksProxyAgent } = await import('socks-proxy-agent');
    // Go leaves name resolution to the proxy under either scheme.
    return () => new SocksProxyAgent(proxy.replace(/^socks5:/i, 'socks5h:'), options);
  }
  throw new TazunaError('config', 'The proxy for the cluster is not an http, https or socks5 URL.', {
    remedy: "Correct the kubeconfig's proxy-url, or HTTPS_PROXY.",
  });
}
