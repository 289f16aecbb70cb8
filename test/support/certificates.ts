import { run, toolPath } from './tools.ts';

export interface KeyPair {
  /** Both in PEM. */
  cert: string;
  key: string;
}

/** The files of a certificate authority. */
export interface Authority {
  certFile: string;
  keyFile: string;
}

/** `flags` are more arguments for `openssl req`. Without an authority, the certificate signs itself. */
export async function issue(
  subject: string,
  extensions: string[],
  authority?: Authority,
  flags: string[] = [],
): Promise<KeyPair> {
  const pem = await run(toolPath('openssl', 'node24'), [
    ...'req -x509 -config /dev/null -days 30 -noenc -keyout - -newkey ec -pkeyopt ec_paramgen_curve:P-256'.split(' '),
    ...['-subj', subject, ...flags],
    ...extensions.flatMap((extension) => ['-addext', extension]),
    ...(authority ? ['-CA', authority.certFile, '-CAkey', authority.keyFile] : []),
  ]);
  const split = pem.indexOf('-----BEGIN CERTIFICATE');
  return { key: pem.slice(0, split), cert: pem.slice(split) };
}

export function issueAuthority(): Promise<KeyPair> {
  return issue('/CN=testbed-ca', ['basicConstraints=critical,CA:TRUE', 'keyUsage=critical,keyCertSign']);
}

export function issueLoopbackCertificate(authority: Authority): Promise<KeyPair> {
  return issue('/CN=loopback', ['subjectAltName=IP:127.0.0.1,DNS:localhost', 'extendedKeyUsage=serverAuth'], authority);
}

export function issueClientCertificate(authority: Authority, user: string, groups: string[] = []): Promise<KeyPair> {
  const subject = `${groups.map((group) => `/O=${group}`).join('')}/CN=${user}`;
  return issue(subject, ['extendedKeyUsage=clientAuth'], authority);
}
