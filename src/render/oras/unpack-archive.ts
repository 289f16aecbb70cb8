import { createReadStream } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { isAbsolute, join, posix, relative, sep } from 'node:path';
import { createGunzip } from 'node:zlib';
import { extract, Parser, type ReadEntry } from 'tar';
import { messageOf } from '../../base/errors.ts';

const MAX_CONTENT_BYTES = 2 ** 30;
const MAX_ENTRIES = 10_000;
/** The content, and room for every entry's headers and padding. */
export const MAX_ARCHIVE_BYTES = MAX_CONTENT_BYTES + MAX_ENTRIES * 4096;
/** Writers pad an archive to whole records. The tar library holds that padding in memory. */
const MAX_TRAILING_BYTES = 2 ** 21;

const ALLOWED_TYPES = new Set(['File', 'OldFile', 'ContiguousFile', 'Directory', 'SymbolicLink', 'Link']);
const TOO_LARGE = 'it unpacks to more than the limit of 1 GiB';

function escapesRoot(path: string): boolean {
  return posix.isAbsolute(path) || posix.normalize(path).split('/')[0] === '..';
}

function faultOf({ type, path, linkpath = '' }: ReadEntry): string | undefined {
  if (!ALLOWED_TYPES.has(type)) return `"${path}" is not a file, a directory or a link`;
  if (escapesRoot(path)) return `"${path}" lies outside the artifact`;
  const target = type === 'SymbolicLink' ? posix.join(posix.dirname(path), linkpath) : linkpath;
  return posix.isAbsolute(linkpath) || escapesRoot(target)
    ? `the link "${path}" points outside the artifact`
    : undefined;
}

/** Reads the headers and writes nothing, stopping at the first fault. Returns the paths of the symbolic links. */
async function inspect(archive: string, signal: AbortSignal): Promise<string[]> {
  const links: string[] = [];
  let [entries, contentBytes, archiveBytes, trailingBytes] = [0, 0, 0, 0];
  let fault: string | undefined;

  const check = (entry: ReadEntry): void => {
    entries += 1;
    contentBytes += entry.size;
    if (entries > MAX_ENTRIES) fault ??= `it has more than the limit of ${MAX_ENTRIES} entries`;
    if (contentBytes > MAX_CONTENT_BYTES) fault ??= TOO_LARGE;
    fault ??= faultOf(entry);
    if (entry.type === 'SymbolicLink') links.push(entry.path);
    entry.resume();
  };
  const parser = new Parser({ strict: true, onReadEntry: check });
  parser.on('ignoredEntry', check);
  parser.on('error', (error: Error) => {
    fault ??= `its layer is not a valid tar archive (${error.message})`;
  });
  let ended = false;
  parser.on('eof', () => {
    ended = true;
  });

  const file = createReadStream(archive);
  const gunzip = createGunzip({ chunkSize: 2 ** 18 });
  file.on('error', (error) => gunzip.destroy(error)).pipe(gunzip);
  try {
    for await (const chunk of gunzip as AsyncIterable<Buffer>) {
      archiveBytes += chunk.length;
      if (archiveBytes > MAX_ARCHIVE_BYTES) fault ??= TOO_LARGE;
      if (ended) trailingBytes += chunk.length;
      else parser.write(chunk);
      if (trailingBytes > MAX_TRAILING_BYTES) fault ??= 'its layer goes on after the end of the tar archive';
      if (fault || signal.aborted) break;
    }
  } catch (error) {
    fault ??= `its layer is not a gzipped tar archive (${messageOf(error)})`;
  } finally {
    file.destroy();
  }
  signal.throwIfAborted();
  if (!fault) parser.end();
  if (fault) throw new Error(fault);
  return links;
}

/** Whether `path`, with every link followed, is in `folder`. Undefined if it does not exist. */
export async function liesWithin(folder: string, path: string): Promise<boolean | undefined> {
  const real = await realpath(path).catch(() => undefined);
  if (real === undefined) return undefined;
  const way = relative(await realpath(folder), real);
  return !isAbsolute(way) && way.split(sep)[0] !== '..';
}

/** Unpacks a gzipped tar into an empty folder. An error's message is a clause for the caller's sentence. */
export async function unpackArchive(archive: string, folder: string, signal: AbortSignal): Promise<void> {
  const links = await inspect(archive, signal);
  await extract({ file: archive, cwd: folder, strict: true, preserveOwner: false, maxDecompressionRatio: Infinity });
  // A chain of links can leave the folder although each link alone stays inside, so check the real paths.
  for (const link of links) {
    if ((await liesWithin(folder, join(folder, link))) === false) {
      throw new Error(`the link "${link}" points outside the artifact`);
    }
  }
}
