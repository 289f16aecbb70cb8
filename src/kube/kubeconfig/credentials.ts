import { readFile } from 'node:fs/promises';
import type { OutgoingHttpHeaders } from 'node:http';
import { createSecureContext, type SecureContext } from 'node:tls';
import { messageOf, type TazunaError } from '../../base/errors.ts';
import type { SecretRegistry } from '../../base/log.ts';
import { unlessAborted } from '../waiting.ts';
import { certificatesIn, isCertificate, systemAuthorities } from './authorities.ts';
import type { KubeContext } from './context.ts';
import { runExecPlugin } from './exec-plugin.ts';
import type { UserEntry } from './file.ts';
import { unusableContext } from './validation.ts';

/** The headers and TLS settings that authenticate requests until `renewAt`. */
export interface Identity {
  headers: OutgoingHttpHeaders;
  /** The same object for as long as the certificates are the same. */
  tls: SecureContext;
  renewAt: number;
}

interface UserCredential {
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

  /** Forgets an identity that the server refused. Returns whether loading it again could give a different one. */
  discard(identity: Identity): boolean {
    if (this.#identity === identity) this.#identity = undefined;
    return Boolean(this.#context.user.exec || this.#context.user.tokenFile);
  }

  async #load(): Promise<Identity> {
    const { cluster, user, server } = this.#context;
    const headers = impersonation(user);
    // As with kubectl, no credentials are sent to an http:// server.
    const isSecure = server.protocol === 'https:';
    const ca = isSecure
      ? await this.#pem(cluster['certificate-authority-data'], cluster['certificate-authority'])
      : undefined;
    const credential = isSecure ? await this.#userCredential(ca) : { renewAt: Number.POSITIVE_INFINITY };
    const { authorization, key, renewAt } = credential;
    if (key) this.#secrets.add(key);
    if (authorization) headers.authorization = authorization;
    this.#identity = { headers, tls: await this.#secureContext(ca, credential), renewAt };
    return this.#identity;
  }

  /** In kubectl's order: a plugin runs only for a user that has no other credential. */
  async #userCredential(ca: string | undefined): Promise<UserCredential> {
    const { user } = this.#context;
    const providerToken = this.#providerToken();
    const cert = await this.#pem(user['client-certificate-data'], user['client-certificate']);
    const key = cert && (await this.#pem(user['client-key-data'], user['client-key']));
    const lasting = { cert, key, renewAt: Number.POSITIVE_INFINITY };
    if (user.tokenFile) {
      const authorization = this.#authorization('Bearer', await this.#fileToken(user.tokenFile));
      return { cert, key, authorization, renewAt: Date.now() + TOKEN_FILE_REREAD_MS };
    }
    if (user.username) {
      const pair = Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64');
      return { ...lasting, authorization: this.#authorization('Basic', pair) };
    }
    const token = user.token || providerToken;
    if (token) return { ...lasting, authorization: this.#authorization('Bearer', token) };
    if (cert || !user.exec) return lasting;
    const issued = await runExecPlugin({ exec: user.exec, context: this.#context, ca, signal: this.#closed });
    return {
      authorization: issued.token ? this.#authorization('Bearer', issued.token) : undefined,
      cert: issued.clientCertificateData || undefined,
      key: issued.clientKeyData || undefined,
      renewAt: renewalTime(Date.parse(issued.expirationTimestamp ?? '')),
    };
  }

  /** A `token` beside the file is used while the file is empty or cannot be read. */
  async #fileToken(path: string): Promise<string> {
    const { token } = this.#context.user;
    const content = await (token ? this.#read(path).catch(() => '') : this.#read(path));
    return content.trim() || token || '';
  }

  #providerToken(): string | undefined {
    const { 'auth-provider': provider, token, tokenFile, username } = this.#context.user;
    if (!provider) return undefined;
    const remedy = 'Use an exec credential plugin, such as gke-gcloud-auth-plugin or kubelogin.';
    if (provider.name !== 'oidc') throw this.#unusable(`the auth-provider "${provider.name}" is not supported`, remedy);
    const needed = ['idp-issuer-url', 'client-id', ...(token || tokenFile || username ? [] : ['id-token'])];
    const missing = needed.find((field) => !provider.config?.[field]);
    if (missing) throw this.#unusable(`the auth-provider "oidc" has no ${missing}`, remedy);
    return provider.config?.['id-token'];
  }

  #authorization(scheme: string, credential: string): string {
    if (!/^[ -~]+$/.test(credential)) throw this.#unusable('the token is empty, or is not one line of ASCII');
    this.#secrets.add(credential.trim());
    return `${scheme} ${credential}`;
  }

  /** An empty file counts as no setting, as in kubectl. */
  async #pem(data: string | null | undefined, path: string | null | undefined): Promise<string | undefined> {
    const pem = data ? Buffer.from(data, 'base64').toString() : path && (await this.#read(path));
    if (!pem) return undefined;
    if (!pem.includes('-----BEGIN ')) throw this.#unusable(`${data ? 'embedded certificate data' : path} is not PEM`);
    return pem;
  }

  async #read(path: string): Promise<string> {
    return readFile(path, 'utf8').catch((thrown: unknown) => {
      throw this.#unusable(messageOf(thrown));
    });
  }

  async #secureContext(ca: string | undefined, { cert, key }: UserCredential): Promise<SecureContext> {
    const certificates = `${ca}${cert}`;
    if (this.#tls?.certificates === certificates) return this.#tls.context;
    if (cert && !key) throw this.#unusable('the key of the client certificate is empty');
    const authorities = await this.#authorities(ca);
    try {
      // As in kubectl, any listed certificate ends the chain: an intermediate authority, or the server's own.
      const context = createSecureContext({ ca: authorities, allowPartialTrustChain: true, cert, key });
      this.#tls = { certificates, context };
      return context;
    } catch (thrown) {
      throw this.#unusable(`the client certificate or its key is not valid (${messageOf(thrown)})`);
    }
  }

  async #authorities(ca: string | undefined): Promise<string[]> {
    if (!ca) return systemAuthorities(this.#context.env);
    const authorities = certificatesIn(ca).filter(isCertificate);
    if (authorities.length === 0) throw this.#unusable('the certificate authority holds no valid certificate');
    return authorities;
  }

  #unusable(fault: string, remedy?: string): TazunaError {
    return unusableContext(this.#context.name, fault, remedy);
  }
}

/** Renews shortly before the expiry. If that is unknown or already past, the credential is used until it is refused. */
function renewalTime(expiry: number): number {
  const lifetime = expiry - Date.now();
  return lifetime > 0 ? expiry - Math.min(EXPIRY_MARGIN_MS, lifetime / 4) : Number.POSITIVE_INFINITY;
}

function impersonation(user: UserEntry): OutgoingHttpHeaders {
  const headers: OutgoingHttpHeaders = {};
  if (user.as) headers['impersonate-user'] = headerValue(user.as);
  if (user['as-uid']) headers['impersonate-uid'] = headerValue(user['as-uid']);
  if (user['as-groups']?.length) headers['impersonate-group'] = user['as-groups'].map(headerValue);
  for (const [key, values] of Object.entries(user['as-user-extra'] ?? {})) {
    const escaped = encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29');
    if (values?.length) headers[`impersonate-extra-${escaped}`] = values.map(headerValue);
  }
  return headers;
}

/** The server reads headers as UTF-8, and Node sends each character as one byte. */
function headerValue(text: string): string {
  return Buffer.from(text).toString('latin1');
}
