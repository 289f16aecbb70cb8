// Serves a helmfile's `secrets:` without the helm-secrets plugin. helmfile asks for each file that it uses, and writes
// the plaintext beside that file, so it runs in a mirror of the checkout.
import { mkdir, realpath, writeFile } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { TazunaError } from '../../base/errors.ts';
import { readTextFile } from '../../base/system/text.ts';
import { type DecryptedFile, decryptSopsFile } from '../../secrets/files/sops.ts';
import { isEncryptedFile } from '../../secrets/sops.ts';
import type { RenderContext } from '../render-context.ts';
import { localCharts } from '../tool/input-files.ts';
import type { InputFile } from '../tool/input-words.ts';
import { writeMirror } from '../tool/mirror.ts';

/**
 * A stand-in for the plugin, which passes `helm secrets decrypt` to the relay's script. helmfile looks up the plugin's
 * version, and for an environment's secrets it runs the Helm on the PATH instead of that script.
 */
const PLUGIN = 'name: secrets\nversion: 4.7.0\ncommand: $HELM_PLUGIN_DIR/run\n';
const PLUGIN_SCRIPT = '#!/bin/sh\nexec "$HELM_PLUGIN_DIR/../../helm" secrets "$@"\n';

export interface SecretsMirror {
  /** Each input is at its absolute path under this folder. */
  root: string;
  /** Variables for helmfile. */
  env: NodeJS.ProcessEnv;
}

/** Writes the mirror into `folder`, which has the relay's script. The files stay encrypted until helmfile asks for them. */
export async function mirrorForSecrets(
  inputs: InputFile[],
  folder: string,
  env: NodeJS.ProcessEnv,
): Promise<SecretsMirror> {
  const [root, plugins] = [join(await realpath(folder), 'mirror'), join(folder, 'plugins')];
  // To patch a chart, helmfile copies it and renders into the copy. The copy of a link would lead to the checkout.
  const copiedFolders = localCharts(inputs);
  await writeMirror(root, { files: new Map(inputs.map(({ path }) => [path, undefined])), copiedFolders });
  await mkdir(join(plugins, 'secrets'), { recursive: true });
  await writeFile(join(plugins, 'secrets', 'plugin.yaml'), PLUGIN);
  await writeFile(join(plugins, 'secrets', 'run'), PLUGIN_SCRIPT, { mode: 0o700 });
  return { root, env: { HELM_PLUGINS: plugins, TAZUNA_SOPS: 'true', TAZUNA_HELM_PLUGINS: env.HELM_PLUGINS ?? '' } };
}

/** Answers `helm secrets decrypt PATH`. */
export async function decryptForHelmfile(path: string, root: string, context: RenderContext): Promise<DecryptedFile> {
  const original = path.replace(root, '');
  const text = await readTextFile(path);
  if (!isEncryptedFile(text)) {
    throw new TazunaError('render', `${original} is listed under "secrets", but SOPS did not encrypt it`, {
      remedy: 'Encrypt it, or list it under "values".',
    });
  }
  if (!(await realpath(dirname(path))).startsWith((await realpath(context.scratch)) + sep)) {
    throw new TazunaError(
      'render',
      `${original} is not decrypted, because helmfile would write its plaintext beside it`,
      {
        remedy: 'Name it by a relative path, in which a template stands for no more than one folder or file name.',
      },
    );
  }
  return decryptSopsFile({ path: original, text }, context);
}
