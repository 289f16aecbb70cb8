// Nelm's format, in hex: the IV's length as a little-endian uint16, the IV, then AES-CBC with PKCS#7 padding.
import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { TazunaError } from '../../base/errors.ts';

const HEADER = Buffer.from([0x10, 0x00]);
const BLOCK_BYTES = 16;
const BODY_START = HEADER.length + BLOCK_BYTES;

function algorithmFor(key: string): string {
  return `aes-${key.length * 4}-cbc`;
}

export function isCiphertext(text: string): boolean {
  const bodyDigits = text.length - BODY_START * 2;
  return bodyDigits > 0 && bodyDigits % (BLOCK_BYTES * 2) === 0 && text.startsWith('1000') && !/[^\da-f]/i.test(text);
}

export function wrongKeyError(subject: string): TazunaError {
  return new TazunaError('secret', `Cannot decrypt ${subject}: the key is wrong, or the data is damaged.`, {
    remedy: 'Set NELM_SECRET_KEY (the action input secret-key) to the key that it was encrypted with.',
  });
}

/** `key` is 32, 48 or 64 hex digits. Pass `iv` only to reproduce a known ciphertext. */
export function encrypt(plain: Buffer, key: string, iv: Buffer = randomBytes(BLOCK_BYTES)): string {
  const cipher = createCipheriv(algorithmFor(key), Buffer.from(key, 'hex'), iv);
  return Buffer.concat([HEADER, iv, cipher.update(plain), cipher.final()]).toString('hex');
}

/**
 * Ignores whitespace around `hex`; empty input gives empty output. `subject` names the data in errors.
 * The format has no MAC, so one wrong key in 256 passes the padding check and gives random bytes.
 */
export function decrypt(hex: string, key: string, subject = 'the data'): Buffer {
  const digits = hex.trim();
  if (digits === '') return Buffer.alloc(0);
  if (!isCiphertext(digits)) {
    throw new TazunaError('secret', `Cannot decrypt ${subject}: it is not encrypted, or it is cut short.`, {
      remedy:
        'Use "tazuna secret values" for a YAML file of values, and "tazuna secret file" for a whole file. If it is plain text, encrypt it.',
    });
  }
  const bytes = Buffer.from(digits, 'hex');
  const iv = bytes.subarray(HEADER.length, BODY_START);
  const decipher = createDecipheriv(algorithmFor(key), Buffer.from(key, 'hex'), iv);
  try {
    return Buffer.concat([decipher.update(bytes.subarray(BODY_START)), decipher.final()]);
  } catch {
    throw wrongKeyError(subject);
  }
}
