import { formatDuration } from '../../base/duration.ts';
import { messageOf } from '../../base/errors.ts';
import { type JsonMap, parseJsonMap } from '../../base/json.ts';
import type { Log } from '../../base/log.ts';
import type { ServerWarning } from '../cluster.ts';
import { KubeError } from '../kube-error.ts';
import type { KubeContext } from '../kubeconfig/context.ts';
import type { Credentials, Identity } from '../kubeconfig/credentials.ts';
import { cancellation, pause } from '../waiting.ts';
import { type HttpResponse, Timeout } from './channel.ts';
import { type Purpose, refusalOf } from './refusal.ts';
import type { Throttle } from './throttle.ts';
import type { HttpReply, HttpRequest, Wire } from './wire.ts';

export interface ApiRequest extends HttpRequest, Purpose {
  /** Skips the queue. */
  urgent?: boolean;
  /** Never retried. */
  once?: boolean;
  /** Called when a try failed but may still have taken effect, as after a lost connection. */
  onUnknownOutcome?: () => void;
  /** The object that the request is about, if there is one. */
  object?: ServerWarning['object'];
  /** Takes the server's warnings, which are otherwise logged. */
  onWarning?: (warning: ServerWarning) => void;
}

export interface ApiReply {
  /** Empty for a stream. */
  body: JsonMap;
  response: HttpResponse;
}

/** Why a try failed, which decides how long to keep trying. */
type Fault = 'never-reached' | 'disconnected' | 'hung' | 'busy' | 'server-error' | 'stale-credential' | 'starting';

const RETRY_LIMITS: Record<Fault, { tries?: number; ms?: number }> = {
  'never-reached': { tries: 4, ms: 5000 },
  disconnected: { ms: 60_000 },
  hung: { tries: 3 },
  busy: { ms: 120_000 },
  'server-error': { tries: 8 },
  'stale-credential': { tries: 3 },
  starting: { ms: 15_000 },
};

/** For this long after a restart, a server may answer 401 or 403 only because its caches are still empty. */
const WARM_UP_MS = 10_000;
const LONGEST_BACKOFF_MS = 3000;
const LONGEST_RETRY_AFTER_MS = 60_000;
const TLS_FAULT = /CERT|^ERR_SSL|^ERR_TLS|^UNABLE_TO|^EPROTO$|^INVALID_(CA|PURPOSE)$|^PATH_LENGTH_EXCEEDED$/;

interface FailedTry {
  error: KubeError;
  fault: Fault;
  retryAfterMs?: number;
}

interface TransportParts {
  context: KubeContext;
  wire: Wire;
  credentials: Credentials;
  throttle: Throttle;
  log: Log;
}

/** Sends API requests until they succeed, are refused, or have been tried enough. */
export class Transport {
  readonly #parts: TransportParts;
  readonly #warned = new Set<string>();
  #answeredAt = Number.NEGATIVE_INFINITY;
  /** When a request last got no answer, or a server error in place of one. */
  #interruptedAt = Number.NEGATIVE_INFINITY;

  constructor(parts: TransportParts) {
    this.#parts = parts;
  }

  get timeoutMs(): number {
    return this.#parts.wire.timeoutMs;
  }

  /** A request keeps its slot in the throttle while it backs off, which lowers the load on a struggling server. */
  send(request: ApiRequest, signal: AbortSignal): Promise<ApiReply> {
    if (request.urgent || request.stream) return this.#sendWithRetries(request, signal);
    return this.#parts.throttle.run(() => this.#sendWithRetries(request, signal), signal);
  }

  async #sendWithRetries(request: ApiRequest, signal: AbortSignal): Promise<ApiReply> {
    const history = new Map<Fault, { tries: number; since: number }>();
    const startedAt = performance.now();
    for (;;) {
      const triedAt = performance.now();
      const outcome = await this.#try(request, signal);
      if (!('fault' in outcome)) return outcome;
      const { error, fault, retryAfterMs = 0 } = outcome;
      const { tries, since } = history.get(fault) ?? { tries: 1, since: triedAt };
      history.set(fault, { tries: tries + 1, since });
      const backoff = Math.min(100 * 2 ** (tries - 1), LONGEST_BACKOFF_MS);
      const delay = retryAfterMs + backoff * (0.5 + Math.random() / 2);
      if (request.once) throw error;
      if (isExhausted(fault, tries, performance.now() + delay - since)) {
        // No request got an answer during these retries, so fail the queued ones now instead of one by one.
        if (this.#answeredAt < startedAt) this.#parts.throttle.failWaiting(error);
        throw error;
      }
      this.#logRetry(outcome, tries, delay);
      await pause(delay, signal);
    }
  }

  #logRetry({ error, fault }: FailedTry, tries: number, delay: number): void {
    const notice = `${error.message} Trying again in ${formatDuration(delay)}.`;
    if (fault === 'hung' || tries === 6) this.#warnOnce(fault, notice);
    else this.#parts.log.debug(notice);
  }

  async #try(request: ApiRequest, signal: AbortSignal): Promise<ApiReply | FailedTry> {
    const { credentials, wire, log } = this.#parts;
    const identity = await credentials.current(signal);
    if (signal.aborted) throw cancellation(signal);
    let reply: HttpReply;
    try {
      reply = await wire.exchange(request, identity, signal);
    } catch (thrown) {
      if (signal.aborted) throw cancellation(signal);
      this.#onInterruption(request);
      return this.#onConnectionError(thrown, request);
    }
    const { status, response, text } = reply;
    this.#answeredAt = performance.now();
    if (log.debugEnabled) log.debug(`${request.method} ${request.path}: ${status}`);
    this.#relayWarnings(response, request);
    if (request.stream && status === 200) return { body: {}, response };
    const body = parseJsonMap(text);
    if (body && status >= 200 && status < 300) return { body, response };
    return this.#onRefusal(refusalOf(status, body, request), reply, request, identity);
  }

  /** Throws the error unless a retry could succeed. */
  #onRefusal(error: KubeError, { status, response }: HttpReply, request: ApiRequest, identity: Identity): FailedTry {
    const { credentials, throttle } = this.#parts;
    const renewable = error.failure === 'unauthorized' && credentials.discard(identity);
    const denied = error.failure === 'unauthorized' || error.failure === 'forbidden';
    if (denied && this.#mayBeStarting()) return { error, fault: 'starting' };
    if (renewable) return { error, fault: 'stale-credential' };
    if (error.failure !== 'unreachable' || (status >= 300 && status < 500 && ![408, 409, 429].includes(status))) {
      throw error;
    }
    if (status === 429) throttle.slowDown();
    else this.#onInterruption(request);
    return { error, fault: status === 429 ? 'busy' : 'server-error', retryAfterMs: retryAfterOf(response) };
  }

  #onInterruption(request: ApiRequest): void {
    this.#interruptedAt = performance.now();
    request.onUnknownOutcome?.();
  }

  /** A restart shows as failed requests. If none was sent meanwhile, it shows only as a new connection. */
  #mayBeStarting(): boolean {
    return performance.now() - Math.max(this.#interruptedAt, this.#parts.wire.reconnectedAt) < WARM_UP_MS;
  }

  #onConnectionError(cause: unknown, { verb, subject }: Purpose): FailedTry {
    const { wire, context } = this.#parts;
    const code = (cause as NodeJS.ErrnoException).code ?? '';
    const place = `the cluster of context "${context.name}" at ${context.server.origin}`;
    const reason = messageOf(cause).trim() || code;
    if (TLS_FAULT.test(code) && !wire.reached) {
      throw new KubeError('unreachable', `Cannot open a trusted connection to ${place}: ${reason}.`, {
        remedy: "Check the kubeconfig's server, certificate-authority and tls-server-name.",
        cause,
      });
    }
    const remedy = 'Check that the cluster is up, and that this machine has a route to it.';
    if (!wire.reached) {
      const error = new KubeError('unreachable', `Cannot reach ${place}: ${reason}.`, { remedy, cause });
      return { error, fault: 'never-reached' };
    }
    const message = `Cannot ${verb} ${subject}: lost contact with ${place} (${reason}).`;
    const error = new KubeError('unreachable', message, { remedy, cause });
    return { error, fault: cause instanceof Timeout ? 'hung' : 'disconnected' };
  }

  #relayWarnings({ headers }: HttpResponse, { subject, object, onWarning }: ApiRequest): void {
    if (!headers.warning) return;
    const header = Buffer.from(headers.warning, 'latin1').toString();
    for (const [, quoted = ''] of header.matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g)) {
      const text = quoted.replace(/\\(.)/g, '$1');
      const log = (): void => this.#warnOnce(text, `${subject}: ${text}`);
      if (onWarning) onWarning({ object, text, log });
      else log();
    }
  }

  #warnOnce(key: string, message: string): void {
    if (this.#warned.has(key)) return;
    this.#warned.add(key);
    this.#parts.log.warn(message);
  }
}

function isExhausted(fault: Fault, tries: number, elapsedMs: number): boolean {
  const { tries: mostTries = Number.POSITIVE_INFINITY, ms = Number.POSITIVE_INFINITY } = RETRY_LIMITS[fault];
  return tries >= mostTries || elapsedMs > ms;
}

function retryAfterOf({ headers }: HttpResponse): number {
  const value = headers['retry-after'] ?? '';
  const ms = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return ms > 0 ? Math.min(ms, LONGEST_RETRY_AFTER_MS) : 0;
}
