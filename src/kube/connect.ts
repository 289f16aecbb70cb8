import { setMaxListeners } from 'node:events';
import { DURATION_FORM, parseDuration } from '../base/duration.ts';
import { TazunaError } from '../base/errors.ts';
import type { Log, SecretRegistry } from '../base/log.ts';
import { DiscoveryCache } from './api/discovery.ts';
import { RestCluster } from './api/rest-cluster.ts';
import type { Cluster } from './cluster.ts';
import { channelFactory } from './http/route.ts';
import { Throttle } from './http/throttle.ts';
import { Transport } from './http/transport.ts';
import { Wire } from './http/wire.ts';
import type { Environment, KubeContext } from './kubeconfig/context.ts';
import { Credentials } from './kubeconfig/credentials.ts';
import { assertUsable } from './kubeconfig/validation.ts';

interface ConnectOptions {
  /** The most requests in flight. Watches and logs do not count. */
  concurrency: number;
  signal: AbortSignal;
  log: Log;
  secrets: SecretRegistry;
  /** Called once, when the first connection is open and its requests are about to be sent. */
  onReached?(): void;
}

/** The API server's own limit for a request. */
const DEFAULT_REQUEST_TIMEOUT = '60s';

/** Obtains the context's credentials, but sends no request yet. The caller must `close` the result. */
export async function connect(context: KubeContext, options: ConnectOptions): Promise<Cluster> {
  const { concurrency, signal, log, secrets, onReached } = options;
  assertUsable(context);
  const closing = new AbortController();
  const closed = closing.signal;
  setMaxListeners(0, closed);
  const wire = new Wire(context, await channelFactory(context, closed), requestTimeoutMs(context.env), onReached);
  const credentials = new Credentials(context, secrets, closed);
  const transport = new Transport({ context, wire, credentials, throttle: new Throttle(concurrency), log });
  const close = (): void => {
    closing.abort();
    wire.close();
  };
  await credentials.current(signal).catch((thrown: unknown) => {
    close();
    throw thrown;
  });
  const discovery = new DiscoveryCache(transport, closed);
  return new RestCluster({ context: context.name, transport, discovery, closed, close }, signal);
}

function requestTimeoutMs(env: Environment): number {
  const ms = parseDuration(env.TAZUNA_REQUEST_TIMEOUT || DEFAULT_REQUEST_TIMEOUT);
  if (!ms) throw new TazunaError('usage', `TAZUNA_REQUEST_TIMEOUT must be ${DURATION_FORM}, and more than zero.`);
  return ms;
}
