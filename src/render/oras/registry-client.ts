import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { TazunaError } from '../../base/errors.ts';
import { runTool, ToolFailure } from '../../base/system/process.ts';
import { withTempFolder } from '../../base/system/temp-folder.ts';
import type { OrasOptions } from '../../config/manifest.ts';
import type { RenderContext } from '../render-context.ts';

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
export async function fetchFromRegistry(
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
