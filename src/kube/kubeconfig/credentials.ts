import { readFile } from 'node:fs/promises';
import type { OutgoingHttpHeaders } from 'node:http';
import { createSecureContext, type SecureContext } from 'node:tls';
import { messageOf, TazunaError } from '../../model/errors.ts';
import type { SecretRegistry } from '../../model/log.ts';
import { unlessAborted } from '../waiting.ts';
import type { KubeContext } from './context.ts';
import { runExecPlugin } from './exec-plugin.ts';
import type { UserEntry } from './file.ts';

/** Who we are to the server, for a while. */
export interface Identity {
  headers: OutgoingHttpHeaders;
  /** The same object for as long as the certificates are the same. */
  tls: SecureContext;
  renewAt: number;
}

interface Proof {
  authorization?: string | undefined;
  cert?: string | undefined;
  key?: string | undefined;
  renewAt: number;
}

const TOKEN_FILE_REREAD_MS = 60_000;
const EXPIRY_MARGIN_MS = 30_000;

/** Turns a kubeconfig's user into identities. Concurrent requests share one run of a plugin. */
export class Credentials {
  readonly #context: KubeContext;
  readonly #secrets: SecretRegistry;
  readonly #closed: AbortSignal;
  #identity: Identity | undefined;
  #loading: Promise<Identity> | undefined;
  #tls: { certificates: string; context: SecureContext } | undefined;

  constructor(context: KubeContext, secrets: SecretRegistry, closed: AbortSignal) {
    this.#context = context;
    this.#secrets = secrets;
    this.#closed = closed;
  }

  async current(signal: AbortSignal): Promise<Identity> {
    if (this.#identity && Date.now() < this.#identity.renewAt) return this.#identity;
    this.#loading ??= this.#load().finally(() => {
      this.#loading = undefined;
    });
    return unlessAborted(this.#loading, signal);
  }

  /** Forgets an identity that the server refused. False when asking again could give no other. */
  discard(identity: Identity): boolean {
    if (this.#identity === identity) this.#identity = undefined;
    return Boolean(this.#context.user.exec || this.#context.user.tokenFile);
  }

  async #load(): Promise<Identity> {
    const { cluster, user, server } = this.#context;
    const ca = await this.#pem(cluster['certificate-authority-data'], cluster['certificate-authority']);
    // As with kubectl, credentials never travel in the clear.
    const proof = server.protocol === 'https:' ? await this.#prove(ca) : { renewAt: Number.POSITIVE_INFINITY };
    const { authorization, key, renewAt } = proof;
    if (key) this.#secrets.add(key);
    const headers = { ...impersonation(user), ...(authorization ? { authorization } : {}) };
    this.#identity = { headers, tls: this.#secureContext(ca, proof), renewAt };
    return this.#identity;
  }

  async #prove(ca: string | undefined): Promise<Proof> {
    const { user } = this.#context;
    const cert = await this.#pem(user['client-certificate-data'], user['client-certificate']);
    const key = await this.#pem(user['client-key-data'], user['client-key']);
    const lasting = { cert, key, renewAt: Number.POSITIVE_INFINITY };
    if (user.tokenFile) {
      const authorization = this.#authorization('Bearer', await this.#read(user.tokenFile));
      return { cert, key, authorization, renewAt: Date.now() + TOKEN_FILE_REREAD_MS };
    }
    const token = user.token || this.#providerToken();
    if (token) return { ...lasting, authorization: this.#authorization('Bearer', token) };
    if (user.username && user.password) {
      const pair = Buffer.from(`${user.username}:${user.password}`).toString('base64');
      return { ...lasting, authorization: this.#authorization('Basic', pair) };
    }
    if (!user.exec) return lasting;
    const issued = await runExecPlugin({ exec: user.exec, context: this.#context, ca, signal: this.#closed });
    return {
      authorization: issued.token ? this.#authorization('Bearer', issued.token) : undefined,
      cert: issued.clientCertificateData || cert,
      key: issued.clientKeyData || key,
      renewAt: renewalTime(Date.parse(issued.expirationTimestamp ?? '')),
    };
  }

  #providerToken(): string | undefined {
    const provider = this.#context.user['auth-provider'];
    if (!provider) return undefined;
    if (provider.name === 'oidc' && provider.config?.['id-token']) return provider.config['id-token'];
    throw this.#unusable(
      `the auth-provider "${provider.name}" is not supported`,
      'Use an exec credential plugin, such as gke-gcloud-auth-plugin or kubelogin.',
    );
  }

  #authorization(scheme: string, credential: string): string {
    const trimmed = credential.trim();
    if (!/^[ -~]+$/.test(trimmed)) throw this.#unusable('the token is empty, or is not one line of ASCII');
    this.#secrets.add(trimmed);
    return `${scheme} ${trimmed}`;
  }

  async #pem(data: string | null | undefined, path: string | null | undefined): Promise<string | undefined> {
    if (!data && !path) return undefined;
    const pem = data ? Buffer.from(data, 'base64').toString() : await this.#read(path ?? '');
    if (!pem.includes('-----BEGIN ')) throw this.#unusable(`${data ? 'embedded certificate data' : path} is not PEM`);
    return pem;
  }

  async #read(path: string): Promise<string> {
    return readFile(path, 'utf8').catch((thrown: unknown) => {
      throw this.#unusable(messageOf(thrown));
    });
  }

  #secureContext(ca: string | undefined, { cert, key }: Proof): SecureContext {
    const certificates = `${ca}${cert}`;
    try {
      if (this.#tls?.certificates !== certificates) {
        this.#tls = { certificates, context: createSecureContext({ ca, cert, key }) };
      }
      return this.#tls.context;
    } catch (thrown) {
      throw this.#unusable(`the client certificate or its key is not valid (${messageOf(thrown)})`);
    }
  }

  #unusable(fault: string, remedy = 'Correct the kubeconfig.'): TazunaError {
    return new TazunaError('config', `Cannot use context "${this.#context.name}": ${fault}.`, { remedy });
  }
}

/** A little before the expiry. One that is unknown, or past by our clock, lasts until the server refuses it. */
function renewalTime(expiry: number): number {
  const lifetime = expiry - Date.now();
  return lifetime > 0 ? expiry - Math.min(EXPIRY_MARGIN_MS, lifetime / 4) : Number.POSITIVE_INFINITY;
}

function impersonation(user: UserEntry): OutgoingHttpHeaders {
  const headers: OutgoingHttpHeaders = {};
  if (user.as) headers['impersonate-user'] = user.as;
  if (user['as-uid']) headers['impersonate-uid'] = user['as-uid'];
  if (user['as-groups']?.length) headers['impersonate-group'] = user['as-groups'];
  for (const [key, values] of Object.entries(user['as-user-extra'] ?? {})) {
    headers[`impersonate-extra-${encodeURIComponent(key)}`] = values;
  }
  return headers;
}
