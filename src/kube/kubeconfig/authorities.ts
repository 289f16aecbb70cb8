// The certificate authorities that a server's certificate must lead to.

import { X509Certificate } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { attempt } from 'es-toolkit';
import type { Environment } from './context.ts';

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** Where Linux distributions keep their authorities. Of the files, only the first that exists is read. */
const SYSTEM_FILES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/tls/cacert.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const SYSTEM_FOLDERS = ['/etc/ssl/certs', '/etc/pki/tls/certs'];

/** Splits a bundle. Node stops reading one at its first broken certificate, while kubectl skips that one. */
export function certificatesIn(bundle: string): string[] {
  return bundle.match(CERTIFICATE) ?? [];
}

export function isCertificate(pem: string): boolean {
  const [error] = attempt(() => new X509Certificate(pem));
  return !error;
}

/** What kubectl trusts when the kubeconfig names no authority, and those of `NODE_EXTRA_CA_CERTS`. */
export async function systemAuthorities(env: Environment): Promise<string[]> {
  const { SSL_CERT_FILE: file, SSL_CERT_DIR: folders, NODE_EXTRA_CA_CERTS: extra } = env;
  const [bundles, singles, extras] = await Promise.all([
    readExisting(file ? [file] : SYSTEM_FILES),
    filesIn(folders ? folders.split(delimiter) : SYSTEM_FOLDERS).then(readExisting),
    readExisting(extra ? [extra] : []),
  ]);
  const found = [...bundles.slice(0, 1), ...singles].flatMap(certificatesIn);
  // Windows and slim images have no such files. The authorities built into Node take their place.
  const system = found.length > 0 || file || folders ? found : rootCertificates;
  return [...new Set([...system, ...extras.flatMap(certificatesIn)])];
}

async function filesIn(folders: string[]): Promise<string[]> {
  const list = async (folder: string): Promise<string[]> =>
    (await readdir(folder).catch(() => [])).map((name) => join(folder, name));
  return (await Promise.all(folders.map(list))).flat();
}

async function readExisting(paths: string[]): Promise<string[]> {
  const texts = await Promise.all(paths.map((path) => readFile(path, 'utf8').catch(() => undefined)));
  return texts.filter((text) => text !== undefined);
}
