import { attempt } from 'es-toolkit';
import { kustomizationFiles } from '../../config/inputs/kustomization-files.ts';
import type { Source } from '../../config/manifest.ts';
import { statOf } from '../../config/resolve/paths.ts';
import { isEncryptedFile, needsDecryption } from '../../secrets/sops.ts';
import { helmfileInputs, readInputFiles } from '../tool/input-files.ts';
import type { InputFile } from '../tool/input-words.ts';
import { listFiles } from '../yaml-files.ts';

/** Whether a helmfile's `secrets:` may name a file that SOPS encrypted. */
export function usesSopsSecrets(inputs: InputFile[]): boolean {
  return inputs.some(({ text }) => isEncryptedFile(text)) && inputs.some(({ text }) => /\bsecrets["']?:/.test(text));
}

function filesOf(source: Source): string[] {
  if (source.type === 'kustomize') return [...kustomizationFiles(source.path).files];
  if (source.type === 'helm') return source.options.valuesFiles;
  if (source.type !== 'yaml') return [];
  // The render reports a folder that cannot be listed.
  return statOf(source.path)?.isDirectory() ? (attempt(() => listFiles(source.path, []))[1] ?? []) : [source.path];
}

/** Whether a source's local files include one that its render decrypts. An artifact's files are not known yet. */
export function needsSops(source: Source, env: NodeJS.ProcessEnv): boolean {
  if (source.type === 'helmfile') return usesSopsSecrets(helmfileInputs(source.path, [], env));
  return readInputFiles(filesOf(source)).some(({ text }) => needsDecryption(text));
}
