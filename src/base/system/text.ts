import { createReadStream } from 'node:fs';
import { attempt } from 'es-toolkit';
import { messageOf, TazunaError } from '../errors.ts';

const MIB = 2 ** 20;
const MAX_TEXT_FILE_BYTES = 16 * MIB;

/** Goes by the byte order mark. Without one, many zero bytes mean UTF-16, where each ASCII character has one. */
function encodingOf(bytes: Uint8Array): string {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf-16le';
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return 'utf-16be';
  const firstZero = bytes.subarray(0, 1024).indexOf(0);
  if (firstZero < 0 || bytes.length % 2 === 1) return 'utf-8';
  const zerosAt = (parity: number): number => bytes.filter((byte, at) => byte === 0 && at % 2 === parity).length;
  const [even, odd] = [zerosAt(0), zerosAt(1)];
  if (Math.max(even, odd) * 8 < bytes.length) return 'utf-8';
  return odd > even ? 'utf-16le' : 'utf-16be';
}

/** Decodes UTF-8 or UTF-16, with or without a byte order mark, and turns CRLF and CR into LF. */
export function decodeText(bytes: Uint8Array, fileName: string): string {
  const encoding = encodingOf(bytes);
  const [, text] = attempt(() => new TextDecoder(encoding, { fatal: true }).decode(bytes));
  if (text !== null && !text.includes('\0')) return text.replace(/\r\n?/g, '\n');
  const [readable = ''] = new TextDecoder(encoding).decode(bytes).split(/[\ufffd\0]/, 1);
  const line = readable.split('\n').length;
  throw new TazunaError('config', `${fileName} is not UTF-8 or UTF-16 text: line ${line} has another encoding`, {
    remedy: 'Save the file as UTF-8.',
  });
}

const READ_FAILURES: Record<string, [what: string, remedy: string]> = {
  ENOENT: ['does not exist', 'Correct the path, or create the file.'],
  ENOTDIR: ['does not exist', 'Correct the path, or create the file.'],
  EISDIR: ['is a directory', 'Give the path of a file.'],
  EACCES: ['may not be read', 'Change its permissions.'],
};

/** Reads one byte past the limit at most, so that an endless pipe is refused like a large file. */
async function readBytes(path: string, maxBytes: number): Promise<Buffer> {
  try {
    return Buffer.concat(await createReadStream(path, { end: maxBytes }).toArray());
  } catch (cause) {
    const [what, remedy] = READ_FAILURES[(cause as NodeJS.ErrnoException).code ?? ''] ?? [];
    throw new TazunaError('config', `${path} ${what ?? `cannot be read: ${messageOf(cause)}`}`, { remedy, cause });
  }
}

/** A user's text file, decoded by `decodeText`. */
export async function readTextFile(path: string, maxBytes: number = MAX_TEXT_FILE_BYTES): Promise<string> {
  const bytes = await readBytes(path, maxBytes);
  if (bytes.length > maxBytes) {
    throw new TazunaError('config', `${path} is larger than the limit of ${maxBytes / MIB} MiB`, {
      remedy: 'Check that this is the right file, or split it.',
    });
  }
  return decodeText(bytes, path);
}
