// Recognises what SOPS encrypted. Nothing here decrypts it.
import { TazunaError } from '../base/errors.ts';
import { isMap, type Json } from '../base/json.ts';
import type { KubeObject } from '../objects/object.ts';

/** One encrypted value. The lengths of `iv` and `tag` are exact, so a shortened example in a text does not match. */
const VALUE = String.raw`ENC\[AES256_GCM,data:[\w+/=]*,iv:[\w+/]{43}=,tag:[\w+/]{22}==,type:\w+\]`;
const CIPHERTEXT = new RegExp(VALUE);
/** The checksum that SOPS adds to a whole file: in YAML, in JSON (also used for binary files), in dotenv and in INI. */
const FILE_CHECKSUM = new RegExp(
  String.raw`^(?:sops:\s*\n(?:[ \t].*\r?\n)*?[ \t]+mac: |\s*"mac": ?|sops_mac=|mac += )["']?${VALUE}|"sops":\{.*"mac":"${VALUE}`,
  'm',
);
/** Long enough to hold an encrypted value. It may be wrapped over several lines. */
const BASE64 = /[\w+/-][\w+/\r\n-]{130,}/g;
const BASE64_LAYERS = 3;
const URL_ESCAPED_START = 'ENC%5BAES256_GCM';
const OPERATOR_TYPE = /^(?=[\w.-]+\.[\w.-]+\/\w+ \w+$).*(?:sops|encrypted)/i;

/** Whether an encrypted value is anywhere in the text: as it is, escaped for a URL, or in base64. */
export function holdsCiphertext(text: string, layers: number = BASE64_LAYERS): boolean {
  const plain = text.includes(URL_ESCAPED_START) ? text.replace(/%[2-7][\dA-F]/g, decodeURIComponent) : text;
  if (CIPHERTEXT.test(plain)) return true;
  if (layers === 0) return false;
  // Other text may stand directly before the base64, so each of the four possible starts is tried.
  return (text.match(BASE64) ?? []).some((run) =>
    [0, 1, 2, 3].some((start) =>
      holdsCiphertext(Buffer.from(run.slice(start), 'base64').toString('latin1'), layers - 1),
    ),
  );
}

/** Whether SOPS encrypted this file, as opposed to the file containing a copy of an encrypted value. */
export function isEncryptedFile(text: string): boolean {
  return text.includes('ENC[AES256_GCM') && FILE_CHECKSUM.test(text);
}

/** True for a custom resource such as `SopsSecret`, whose group or kind says that it is meant to hold ciphertext. */
export function isDecryptedByOperator({ apiVersion, kind }: Pick<KubeObject, 'apiVersion' | 'kind'>): boolean {
  return OPERATOR_TYPE.test(`${apiVersion} ${kind}`);
}

/** Whether a YAML or JSON file has a resource that an operator decrypts. */
function hasOperatorResource(text: string): boolean {
  return text.split(/^---/m).some((document) => {
    const field = (name: string): string =>
      new RegExp(`^\\t?"?${name}"?: *["']?([\\w./-]+)`, 'm').exec(document)?.[1] ?? '';
    return isDecryptedByOperator({ apiVersion: field('apiVersion'), kind: field('kind') });
  });
}

/** Whether SOPS encrypted this file, and no operator will decrypt it in the cluster. */
export function needsDecryption(text: string): boolean {
  return isEncryptedFile(text) && !hasOperatorResource(text);
}

/** The keys and list positions that lead to the first ciphertext in a value. */
export function pathToCiphertext(value: Json | undefined): string[] | undefined {
  if (typeof value === 'string') return holdsCiphertext(value) ? [] : undefined;
  if (!isMap(value) && !Array.isArray(value)) return undefined;
  // Search SOPS's own `sops` field last, so that the error names a field that the user knows.
  for (const [key, child] of Object.entries(value).sort(([a], [b]) => Number(a === 'sops') - Number(b === 'sops'))) {
    if (holdsCiphertext(key)) return [];
    const rest = pathToCiphertext(child);
    if (rest) return [key, ...rest];
  }
  return undefined;
}

/** `subjects` name the files and objects that are encrypted. `detail` is added on lines of its own. */
export function encryptedError(subjects: string[], detail?: string): TazunaError {
  const fault = `${subjects.join(', ')} ${subjects.length > 1 ? 'are' : 'is'} SOPS-encrypted`;
  return new TazunaError(
    'secret',
    `${fault}, in a place where tazuna does not decrypt.${detail ? `\n${detail}` : ''}`,
    {
      remedy:
        'Keep the encrypted file whole, and list it in a local kustomization, in helm.valuesFiles, under the ' +
        '"secrets" of a helmfile, or as a provider of "type: sops". Or run `sops decrypt --in-place FILE` before tazuna.',
    },
  );
}
