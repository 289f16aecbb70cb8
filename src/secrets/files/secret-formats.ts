import { TazunaError } from '../../base/errors.ts';
import { decodeText } from '../../base/system/text.ts';
import { decrypt, encrypt, isCiphertext } from './cipher.ts';
import { decryptValuesText, encryptValuesText, rekeyValuesText } from './secret-values.ts';

/** Encryption doubles the size, and the result must stay under the limit for reading a text file. */
export const MAX_PLAIN_BYTES = 7 * 2 ** 20;

/** One of the two ways to encrypt a file. `previous` is the encrypted text that an edit started from. */
export interface SecretFormat {
  seal(plain: Buffer, key: string, fileName: string, previous?: string): string;
  open(sealed: string, key: string, fileName: string): Buffer;
  rekey(sealed: string, oldKey: string, newKey: string, fileName: string): string;
}

export function tooLargeToEncrypt(fileName: string): TazunaError {
  return new TazunaError('secret', `${fileName} is larger than the limit of ${MAX_PLAIN_BYTES / 2 ** 20} MiB.`, {
    remedy: 'Check that this is the right file: a Kubernetes Secret holds 1 MiB at most.',
  });
}

/** A file of a chart's `secret/` folder: one ciphertext of all its bytes. */
const wholeFile: SecretFormat = {
  seal(plain: Buffer, key: string, fileName: string): string {
    if (plain.length > MAX_PLAIN_BYTES) throw tooLargeToEncrypt(fileName);
    if (isCiphertext(plain.toString().trim())) {
      throw new TazunaError('secret', `${fileName} is encrypted already.`, {
        remedy: 'Change it with "tazuna secret file edit".',
      });
    }
    return `${encrypt(plain, key)}\n`;
  },
  open: decrypt,
  rekey: (sealed, oldKey, newKey, fileName) => `${encrypt(decrypt(sealed, oldKey, fileName), newKey)}\n`,
};

const valuesFile: SecretFormat = {
  seal: (plain, key, fileName, previous) => encryptValuesText(decodeText(plain, fileName), key, fileName, previous),
  open: (sealed, key, fileName) => Buffer.from(decryptValuesText(sealed, key, fileName)),
  rekey: rekeyValuesText,
};

export const SECRET_FORMATS = { file: wholeFile, values: valuesFile };
