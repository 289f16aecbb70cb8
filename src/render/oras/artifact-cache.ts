// Caches manifests and layers by digest, and the last digest of each tag. Files are added by an atomic rename and
// verified on each use, so runs may share the cache and be killed at any point.
import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { messageOf, TazunaError } from '../../base/errors.ts';

const CACHE_FORMAT = 'v1';
const ABANDONED_AFTER_MS = 24 * 60 * 60_000;

export const DIGEST = /^sha256:[\da-f]{64}$/;

async function digestOf(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk as Buffer);
  return `sha256:${hash.digest('hex')}`;
}

/** Deletes the partial downloads that killed runs left behind. */
async function removeAbandoned(folder: string): Promise<void> {
  for (const path of (await readdir(folder)).map((name) => join(folder, name))) {
    const info = await stat(path).catch(() => undefined);
    if (info && Date.now() - info.mtimeMs > ABANDONED_AFTER_MS) await rm(path, { force: true });
  }
}

export class ArtifactCache {
  readonly #root: string;

  private constructor(root: string) {
    this.#root = root;
  }

  static async open(env: NodeJS.ProcessEnv): Promise<ArtifactCache> {
    const root = join(env.XDG_CACHE_HOME || join(env.HOME || homedir(), '.cache'), 'tazuna', 'oras', CACHE_FORMAT);
    try {
      for (const folder of ['blobs', 'tags', 'partial'])
        await mkdir(join(root, folder), { recursive: true, mode: 0o700 });
    } catch (cause) {
      throw new TazunaError('render', `Cannot create the artifact cache: ${messageOf(cause)}`, {
        remedy: 'Set XDG_CACHE_HOME to a folder that may be written.',
        cause,
      });
    }
    await removeAbandoned(join(root, 'partial'));
    return new ArtifactCache(root);
  }

  pathOf(digest: string): string {
    return join(this.#root, 'blobs', digest.replace(':', '-'));
  }

  /** A damaged file counts as absent. */
  async has(digest: string): Promise<boolean> {
    return existsSync(this.pathOf(digest)) && (await digestOf(this.pathOf(digest))) === digest;
  }

  /** Keeps the file that `download` writes, and returns its digest. Content other than `expected` is refused. */
  add(download: (path: string) => Promise<void>, expected: string | undefined): Promise<string> {
    return this.#withPartialFile(async (partial) => {
      await download(partial);
      const digest = await digestOf(partial);
      if (expected && digest !== expected) {
        throw new TazunaError('render', `The registry was asked for ${expected}, but sent content with ${digest}.`, {
          remedy: 'Check the registry and any proxy before it, or push the artifact again.',
        });
      }
      await rename(partial, this.pathOf(digest));
      return digest;
    });
  }

  async digestOfTag(reference: string): Promise<string | undefined> {
    const digest = await readFile(this.#tagPath(reference), 'utf8').catch(() => '');
    return DIGEST.test(digest) ? digest : undefined;
  }

  rememberTag(reference: string, digest: string): Promise<void> {
    return this.#withPartialFile(async (partial) => {
      await writeFile(partial, digest);
      await rename(partial, this.#tagPath(reference));
    });
  }

  #tagPath(reference: string): string {
    return join(this.#root, 'tags', createHash('sha256').update(reference).digest('hex'));
  }

  async #withPartialFile<T>(use: (path: string) => Promise<T>): Promise<T> {
    const path = join(this.#root, 'partial', randomUUID());
    try {
      return await use(path);
    } finally {
      await rm(path, { force: true });
    }
  }
}
