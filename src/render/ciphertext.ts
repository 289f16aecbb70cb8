// Keeps SOPS ciphertext from being deployed as if it were the secret itself.
import { TazunaError } from '../base/errors.ts';
import { describeObject, type KubeObject } from '../objects/object.ts';
import type { Rendered, RenderedObject } from '../objects/rendered.ts';
import {
  encryptedError,
  holdsCiphertext,
  isDecryptedByOperator,
  needsDecryption,
  pathToCiphertext,
} from '../secrets/sops.ts';
import type { InputFile } from './tool/input-words.ts';

const MOST_NAMED = 10;

/** The paths of the files that SOPS encrypted, except custom resources that an operator decrypts. */
export function encryptedAmong(files: InputFile[]): string[] {
  return files.filter(({ text }) => needsDecryption(text)).map(({ path }) => path);
}

/** Adds the names of SOPS-encrypted inputs to a render error, because they are its most likely cause. */
export function blameEncryptedFiles(error: unknown, files: InputFile[]): unknown {
  if (!(error instanceof TazunaError) || !['render', 'secret'].includes(error.code)) return error;
  const encrypted = error.message.includes('SOPS-encrypted') ? [] : encryptedAmong(files);
  return encrypted.length > 0 ? encryptedError(encrypted, error.message) : error;
}

function describeCiphertext(object: KubeObject): string[] {
  const path = isDecryptedByOperator(object) ? undefined : pathToCiphertext(object);
  if (!path) return [];
  const name = describeObject(object);
  if (holdsCiphertext(name)) return ['a resource, including its kind or name,'];
  return [path.length > 0 ? `${name} (${path.join('.')})` : name];
}

/** Whether there is ciphertext, and only in resources that an operator decrypts. A chart may build those from values. */
export function isLeftToOperator(objects: RenderedObject[]): boolean {
  const encrypted = objects.filter(({ object }) => pathToCiphertext(object));
  return encrypted.length > 0 && encrypted.every(({ object }) => isDecryptedByOperator(object));
}

/** Throws if a manifest's objects or output hold ciphertext, or if they were computed from encrypted values. */
export function refuseCiphertext(manifest: string, { objects, stdout = '', encryptedFiles = [] }: Rendered): void {
  const inObjects = objects.flatMap(({ object }) => describeCiphertext(object));
  const inOutput = holdsCiphertext(stdout) ? ['a value of the stdout output'] : [];
  const files = encryptedFiles.length > 0 && isLeftToOperator(objects) ? [] : encryptedFiles;
  const subjects = [...new Set([...files, ...inObjects, ...inOutput])];
  if (subjects.length === 0) return;
  const more = subjects.length > MOST_NAMED ? [`and ${subjects.length - MOST_NAMED} more`] : [];
  const { code, message, remedy } = encryptedError([...subjects.slice(0, MOST_NAMED), ...more]);
  throw new TazunaError(code, `Cannot deploy manifest ${manifest}: ${message}`, { remedy });
}
