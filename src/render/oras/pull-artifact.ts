import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { TazunaError } from '../../base/errors.ts';
import { mapsAt, numberAt, parseJsonMap, stringAt } from '../../base/json.ts';
import { runTool, ToolFailure } from '../../base/system/process.ts';
import { withTempFolder } from '../../base/system/temp-folder.ts';
import type { OrasOptions } from '../../config/manifest.ts';
import type { RenderContext } from '../render-context.ts';
import { ArtifactCache, DIGEST } from './artifact-cache.ts';
import { MAX_ARCHIVE_BYTES } from './unpack-archive.ts';

type Credentials = NonNullable<OrasOptions['auth']>;

function basicAuth({ username, password }: Credentials): string {
  return Buffer.from(`${username}:${password}`).toString('base64');
}

/** Where there is no password, the user name is the token. */
export function secretsOf(auth: Credentials): string[] {
  return auth.username || auth.password ? [auth.password || auth.username, basicAuth(auth)] : [];
}

function dockerConfig(reference: string, auth: Credentials): string {
  const [host = ''] = reference.split('/');
  const server = /^(registry-1\.)?docker\.io$/.test(host) ? 'https://index.docker.io/v1/' : host;
  return JSON.stringify({ auths: { [server]: { auth: basicAuth(auth) } } });
}

function remedyFor(stderr: string): string {
  if (/unauthorized|denied|credential|forbidden/i.test(stderr)) {
    return 'Set oras.auth, or log in first with "oras login" or "docker login".';
  }
  if (/HTTP response to HTTPS client/.test(stderr)) return 'The registry speaks plain HTTP: set oras.plainHTTP.';
  if (/x509/.test(stderr)) return "Trust the registry's certificate authority, for example through SSL_CERT_FILE.";
  return 'Check oras.reference, and that the registry can be reached.';
}

/** Writes one manifest or blob to `output`. Credentials go through a private file: any user can read arguments. */
async function fetchFromRegistry(
  { kind, reference, output }: { kind: 'manifest' | 'blob'; reference: string; output: string },
  { auth, plainHTTP, insecureSkipVerify }: OrasOptions,
  { env, signal, scratch }: RenderContext,
): Promise<void> {
  const args = [kind, 'fetch', '--output', output];
  if (plainHTTP) args.push('--plain-http');
  if (insecureSkipVerify) args.push('--insecure');
  await withTempFolder(scratch, 'oras-login', async (folder) => {
    if (auth?.username || auth?.password) {
      const config = join(folder, 'config.json');
      await writeFile(config, dockerConfig(reference, auth), { mode: 0o600 });
      args.push('--registry-config', config);
    }
    await runTool('oras', [...args, '--', reference], { env, signal }).catch((cause: unknown) => {
      if (!(cause instanceof ToolFailure)) throw cause;
      const remedy = remedyFor(cause.stderr);
      throw new TazunaError('render', `Cannot pull ${reference}: ${cause.message}`, { remedy, cause });
    });
  });
}

export interface PulledArtifact {
  /** The reference, with the digest of its manifest. */
  pinnedReference: string;
  /** The verified layer, in the cache. */
  archive: string;
}

const REFERENCE = /^(?<repository>[^/\s@]+\/[^:\s@]+)(?::(?<tag>\w[\w.-]*))?(?:@(?<digest>sha256:[\da-f]{64}))?$/;

function parseReference(reference: string): { repository: string; digest: string | undefined } {
  const { repository, tag, digest } = REFERENCE.exec(reference)?.groups ?? {};
  if (repository && (tag || digest)) return { repository, digest };
  throw new TazunaError('config', `"${reference}" is not a reference to an artifact.`, {
    remedy: 'Write registry/repository:tag or registry/repository@sha256:..., without a scheme.',
  });
}

function soleLayerDigest(manifest: string, reference: string): string {
  const refusal = (reason: string): TazunaError =>
    new TazunaError('render', `The artifact ${reference} ${reason}.`, {
      remedy:
        'Push one gzipped tar of at most 1 GiB: "tar -czf bundle.tgz -C DIR . && oras push REFERENCE bundle.tgz".',
    });
  const layers = mapsAt(parseJsonMap(manifest), 'layers');
  if (layers.length !== 1) throw refusal(`has ${layers.length} layers, and must have exactly one`);
  const digest = stringAt(layers[0], 'digest') ?? '';
  if (!DIGEST.test(digest)) throw refusal('names its layer by no SHA-256 digest');
  if ((numberAt(layers[0], 'size') ?? 0) > MAX_ARCHIVE_BYTES) throw refusal('is larger than the limit of 1 GiB');
  return digest;
}

/** Resolves a tag on every run, unless offline. Content that is cached under its digest is not downloaded again. */
export async function pullArtifact(options: OrasOptions, context: RenderContext): Promise<PulledArtifact> {
  const { reference } = options;
  const { repository, digest: pinned } = parseReference(reference);
  const cache = await ArtifactCache.open(context.env);
  const offline = context.cache === 'offline';

  const obtain = async (kind: 'manifest' | 'blob', digest: string | undefined): Promise<string> => {
    if (digest && context.cache !== 'refresh' && (await cache.has(digest))) return digest;
    if (offline) {
      throw new TazunaError('render', `The artifact ${reference} is not in the cache, and the run is offline.`, {
        remedy: 'Run once without --offline.',
      });
    }
    const source = digest ? `${repository}@${digest}` : reference;
    context.log.debug(`Pulling ${kind} ${source}`);
    return cache.add((output) => fetchFromRegistry({ kind, reference: source, output }, options, context), digest);
  };

  const digest = await obtain('manifest', pinned ?? (offline ? await cache.digestOfTag(reference) : undefined));
  const layer = await obtain('blob', soleLayerDigest(await readFile(cache.pathOf(digest), 'utf8'), reference));
  if (!pinned && !offline) await cache.rememberTag(reference, digest);
  return { pinnedReference: pinned ? reference : `${reference}@${digest}`, archive: cache.pathOf(layer) };
}
