import { join } from 'node:path';
import { TazunaError } from '../../base/errors.ts';
import { stringifyJson } from '../../base/json.ts';
import type { HelmOptions } from '../../config/manifest.ts';
import type { Rendered } from '../../objects/rendered.ts';
import { decryptSopsFile } from '../../secrets/files/sops.ts';
import { needsDecryption } from '../../secrets/sops.ts';
import { blameEncryptedFiles, encryptedAmong, isLeftToOperator } from '../ciphertext.ts';
import { renderHelm } from '../helm/helm.ts';
import type { RenderContext } from '../render-context.ts';
import { readInputFiles } from '../tool/input-files.ts';
import type { InputFile } from '../tool/input-words.ts';

function isCopiedInto({ objects }: Rendered, { text }: InputFile): boolean {
  const rendered = stringifyJson(objects);
  return (text.match(/ENC\[.*?\]/g) ?? []).some((value) => rendered.includes(value));
}

/** Renders a chart with its SOPS-encrypted `valuesFiles` decrypted, unless it hands their ciphertext to an operator. */
export async function renderChartWithSops(options: HelmOptions, context: RenderContext): Promise<Rendered> {
  const { chart, valuesFiles, secretValuesFiles } = options;
  const encrypted = readInputFiles(valuesFiles).filter(({ text }) => needsDecryption(text));
  if (encrypted.length > 0) {
    // Only a render shows whether the chart builds a SopsSecret from these values.
    const asIs = await renderHelm(options, context).catch((error: unknown) => {
      if (!(error instanceof TazunaError) || error.code === 'cancelled') throw error;
    });
    if (asIs && isLeftToOperator(asIs.objects) && encrypted.every((file) => isCopiedInto(asIs, file))) return asIs;
  }
  const decrypted = new Map<string, string>();
  for (const file of encrypted) decrypted.set(file.path, String((await decryptSopsFile(file, context)).bytes));
  const others = readInputFiles([...('path' in chart ? [join(chart.path, 'values.yaml')] : []), ...secretValuesFiles]);
  const rendered = await renderHelm(options, context, decrypted).catch((error: unknown) => {
    throw blameEncryptedFiles(error, others);
  });
  return { ...rendered, encryptedFiles: encryptedAmong(others) };
}
