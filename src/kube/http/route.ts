import type { Agent } from 'node:http';
import type { SecureContext } from 'node:tls';
import type { Channel, OnConnected } from './channel.ts';
import { http1Channel, http1Module } from './http1-channel.ts';
import { Http2Channel } from './http2-channel.ts';
import { hostOf, proxyAgentFactory, proxyFor, type Route } from './proxy.ts';
import { tlsOptions } from './tls-options.ts';

export type ChannelFactory = (certificates: SecureContext, onConnected: OnConnected) => Channel;

/** HTTP/2 is offered on a direct TLS connection, unless DISABLE_HTTP2 is set, as for kubectl. */
export async function channelFactory(route: Route, closed: AbortSignal): Promise<ChannelFactory> {
  const { server, cluster, env } = route;
  const proxy = proxyFor(route);
  const secure = server.protocol === 'https:';
  const directAgent = (): Agent => new (http1Module(secure).Agent)({ keepAlive: true });
  const newAgent = proxy ? await proxyAgentFactory(proxy, route, closed) : directAgent;
  return (certificates, onConnected) => {
    const tls = tlsOptions(cluster, hostOf(server), certificates);
    const fallback = (): Channel => http1Channel(server, newAgent(certificates), tls, onConnected);
    return secure && !proxy && !env.DISABLE_HTTP2
      ? new Http2Channel({ server, tls, onConnected, fallback })
      : fallback();
  };
}
