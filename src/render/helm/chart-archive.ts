import { gunzipSync, gzipSync } from 'node:zlib';
import { Header, Parser, Pax, type ReadEntry } from 'tar';
import { messageOf, TazunaError } from '../../base/errors.ts';

const BLOCK_BYTES = 512;
/** Helm's own limit. */
const MAX_UNPACKED_BYTES = 100 * 1024 * 1024;

/** The files of a chart archive, by their path within the chart. Nothing is written to disk. */
export async function unpackChart(archive: Buffer, name: string): Promise<Map<string, Buffer>> {
  const files = new Map<string, Buffer>();
  const parser = new Parser({
    strict: true,
    onReadEntry(entry: ReadEntry): void {
      const chunks: Buffer[] = [];
      entry.on('end', () => {
        if (entry.type === 'File') files.set(entry.path.replace(/^(\.\/)?[^/]*\//, ''), Buffer.concat(chunks));
      });
      entry.on('data', (chunk: Buffer) => chunks.push(chunk));
    },
  });
  try {
    const tar = gunzipSync(archive, { maxOutputLength: MAX_UNPACKED_BYTES });
    await new Promise((resolve, reject) => parser.on('end', resolve).on('error', reject).end(tar));
  } catch (cause) {
    throw new TazunaError('render', `${name} is not a chart archive: ${messageOf(cause)}`, { cause });
  }
  return files;
}

export function packChart(files: Map<string, Buffer>): Buffer {
  const blocks = [...files].flatMap(([name, content]) => {
    const path = `chart/${name}`;
    const header = Buffer.alloc(BLOCK_BYTES);
    const needsPax = new Header({ path, type: 'File', mode: 0o644, size: content.length }).encode(header);
    const padding = Buffer.alloc((BLOCK_BYTES - (content.length % BLOCK_BYTES)) % BLOCK_BYTES);
    return [...(needsPax ? [new Pax({ path }).encode()] : []), header, content, padding];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(2 * BLOCK_BYTES)]), { level: 1 });
}
