import { relative } from 'node:path';
import { suggestion } from '../../base/nearest.ts';
import { DEFAULT_PROVIDER, INVALID_URI, inspectGenesisSecretFile } from '../genesis-secret-file.ts';
import type { Manifest, Provider } from '../manifest.ts';
import { Findings } from '../reader/findings.ts';
import { statOf } from './paths.ts';

/**
 * Looks into each GenesisSecret file. Only a bad `uri` is an error, as upstream has it:
 * any other fault stops the runs that render that file, and must not stop the others.
 */
export async function checkGenesisSecrets(
  manifests: Manifest[],
  providers: Provider[],
  findings: Findings,
): Promise<void> {
  const names = [DEFAULT_PROVIDER, ...providers.map(({ name }) => name)];
  const onePassword = providers.filter(({ type }) => type === 'onepassword').map(({ name }) => name);
  const paths = manifests.flatMap(({ source }) => (source.type === 'genesissecret' ? [source.path] : []));
  for (const path of new Set(paths)) {
    if (!statOf(path)?.isFile()) continue;
    const own = new Findings();
    const file = await inspectGenesisSecretFile(path, onePassword, own);
    for (const { message, remedy, file: name = path, line, column } of own.problems) {
      findings.add(message === INVALID_URI ? 'error' : 'warning', { file: name, line, column }, message, remedy);
    }
    if (file && !names.includes(file.provider)) {
      const remedy = `Add it to spec.providers.${suggestion(file.provider, names)}`;
      findings.warn({ file: relative('.', path) }, `the provider "${file.provider}" is not declared`, remedy);
    }
  }
}
