import { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import type { ConnectionOptions, PeerCertificate, SecureContext } from 'node:tls';
import type { ClusterEntry } from '../kubeconfig/file.ts';

export type TlsOptions = Pick<
  ConnectionOptions,
  'secureContext' | 'rejectUnauthorized' | 'servername' | 'checkServerIdentity'
>;

/**
 * Options that check the certificate of `host` as kubectl does. Node's own check falls back to the Common Name,
 * and inside a proxy's tunnel it takes an IP address to be `localhost`.
 */
export function tlsOptions(cluster: ClusterEntry, host: string, secureContext: SecureContext): TlsOptions {
  const name = (cluster['tls-server-name'] || host).replace(/^\[|[\].]$/g, '');
  return {
    secureContext,
    rejectUnauthorized: !cluster['insecure-skip-tls-verify'],
    // TLS does not allow an address as the server name. An empty name sends none.
    servername: isIP(name) ? '' : name,
    checkServerIdentity: (_host, certificate) => nameMismatch(name, certificate),
  };
}

function nameMismatch(name: string, { raw }: PeerCertificate): Error | undefined {
  const certificate = new X509Certificate(raw);
  const match = isIP(name)
    ? certificate.checkIP(name)
    : certificate.checkHost(name, { subject: 'never', partialWildcards: false });
  if (match) return undefined;
  const names = certificate.subjectAltName ?? 'no subject alternative name';
  const error = new Error(`the certificate is not valid for ${name}: it has ${names}`);
  return Object.assign(error, { code: 'ERR_TLS_CERT_ALTNAME_INVALID' });
}
