// Decrypts a file with the real `sops`, which finds the keys and checks the file's MAC.
import { readFile, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { TazunaError } from '../../base/errors.ts';
import type { Json } from '../../base/json.ts';
import { oncePerRun } from '../../base/once-per-run.ts';
import { findTool, runTool, ToolFailure } from '../../base/system/process.ts';
import { withTempFolder } from '../../base/system/temp-folder.ts';
import type { ProviderContext } from '../providers/provider.ts';
import { documentsOf, formatOf, type SopsFormat, secretsOf } from './sops-formats.ts';

const TIMEOUT_MS = 120_000;

export interface DecryptedFile {
  bytes: Buffer;
  documents: Json[];
}

type Explanation = [cause: string, remedy: string];

const CHANGED: Explanation = [
  'it was changed after it was encrypted, so its MAC or one of its values does not verify',
  'Restore the file from Git, and make the change with `sops edit`. The MAC covers the unencrypted fields too.',
];

/** By the exit code of sops. Its own message is never shown, because it may quote plaintext. */
const EXPLANATIONS: Record<string, Explanation> = {
  24: CHANGED,
  25: CHANGED,
  51: CHANGED,
  128: [
    'no key of this run opens it',
    'Set SOPS_AGE_KEY, or the credentials of another key that the file lists under "sops".',
  ],
};

function explain({ summary }: ToolFailure, name: string): TazunaError {
  const status = /exit code (\d+)$/.exec(summary)?.[1] ?? '';
  const [cause, remedy] = EXPLANATIONS[status] ?? [summary, 'Run `sops decrypt` on the file to see why.'];
  return new TazunaError('secret', `${name} is SOPS-encrypted and cannot be decrypted: ${cause}.`, { remedy });
}

async function runSops(text: string, format: SopsFormat, name: string, context: ProviderContext): Promise<Buffer> {
  const { scratch, signal } = context;
  await context.untilGuardPassed?.();
  if (!findTool('sops', context.env)) {
    throw new TazunaError('missing-tool', `${name} is SOPS-encrypted, but sops is not on the PATH`, {
      remedy: "Install sops (https://getsops.io/docs/#download), or set the action's input sops-version.",
    });
  }
  const env = { ...context.env, SOPS_DISABLE_VERSION_CHECK: 'true' };
  return withTempFolder(scratch, 'sops', async (folder) => {
    const [input, output] = [join(folder, 'encrypted'), join(folder, 'decrypted')];
    await writeFile(input, text);
    const args = ['--decrypt', `--input-type=${format}`, `--output-type=${format}`, `--output=${output}`, input];
    await runTool('sops', args, { env, signal, timeoutMs: TIMEOUT_MS, errorCode: 'secret' }).catch((error: unknown) => {
      throw error instanceof ToolFailure ? explain(error, name) : error;
    });
    return readFile(output);
  });
}

const decrypted = oncePerRun<DecryptedFile>();

/** Decrypts a file once in a run, and registers the values that were encrypted. `path` only names the file. */
export function decryptSopsFile(
  { path, text }: { path: string; text: string },
  context: ProviderContext,
): Promise<DecryptedFile> {
  return decrypted(context, `${path}\n${text}`, async () => {
    const name = path.startsWith(context.scratch) ? relative(context.scratch, path) : relative('.', path);
    // A checkout on Windows may have changed the line endings, which sops would read as part of a dotenv value.
    const encrypted = text.replace(/^\ufeff/, '').replaceAll('\r\n', '\n');
    const format = formatOf(encrypted, path);
    for (const key of context.env.SOPS_AGE_KEY?.match(/AGE-SECRET-KEY-\S+/g) ?? []) context.secrets.add(key);
    const bytes = await runSops(encrypted, format, name, context);
    const documents = documentsOf(bytes, format, name);
    const before = documentsOf(Buffer.from(encrypted), format === 'binary' ? 'json' : format, name);
    for (const value of secretsOf(before, documents)) context.secrets.add(value);
    // sops encrypts comments too, and they reach the cluster in a file that a generator embeds.
    const comments = bytes.toString().match(/(?<=^\s*)[#;] ?\S.*/gm) ?? [];
    for (const comment of comments.filter((each) => !encrypted.includes(each))) context.secrets.add(comment);
    return { bytes, documents };
  });
}
