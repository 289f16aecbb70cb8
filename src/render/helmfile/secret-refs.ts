// helmfile replaces each `ref+backend://...` with a secret, and does not say which values those are. To learn them, it
// first builds a copy of its files in which references are disabled, which shows those that this environment uses with
// their templates filled in. Then it resolves only these references, and the results are registered as secrets.
// The references in a SOPS-encrypted file are resolved later, when helmfile asks for that file's plaintext.

import { readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { TazunaError } from '../../base/errors.ts';
import type { Json } from '../../base/json.ts';
import { oncePerRun } from '../../base/once-per-run.ts';
import { withTempFolder } from '../../base/system/temp-folder.ts';
import { parseYamlDocuments } from '../../base/yaml/parse.ts';
import { toYaml } from '../../base/yaml/print.ts';
import type { DecryptedFile } from '../../secrets/files/sops.ts';
import { scalarsOf } from '../../secrets/redaction/sensitive-fields.ts';
import { isEncryptedFile } from '../../secrets/sops.ts';
import type { InputFile } from '../tool/input-words.ts';
import { writeMirror } from '../tool/mirror.ts';
import type { HelmfileSession } from './helmfile-session.ts';

/** `git::` includes a remote helmfile, which may hold references that we cannot see. */
const MAY_USE_REFS = /ref\+|fetchSecretValue|expandSecretRefs|git::/;
/** A reference ends at a space or a `+`, unless that `+` starts a nested one. This follows the vals library. */
const REFERENCE = /(?:secret)?ref\+[^+:\s]*:\/\/(?:ref\+(?=\w+:\/\/)|[^+\n ])*[^+\n ",]/g;
/** Template code, or a verb of `printf`. */
const TEMPLATED = /\{\{|%[sv]/;
const DISABLED = 'ref~';
/** Backends whose paths are relative to the helmfile that holds the reference. */
const READS_FILES = /ref\+(?:file|sops|tfstate|exec):/;
const ABSOLUTE_PATH = /(?<=[\s"'=[])\/[\w./-]+/g;
const STATE_FILE = /^# +Source: (.*)$/gm;

/** Builds the helmfile's copy under `root`, with its values embedded. Returns helmfile's output, and any further values. */
type Build = (root: string) => Promise<{ stdout: string; extraValues: Json }>;

interface UsedRefs {
  references: string[];
  /** The helmfiles that may hold them. */
  helmfiles: string[];
  isComplete: boolean;
}

function referencesIn(texts: string[]): string[] {
  return texts.flatMap((text) => text.replaceAll(DISABLED, 'ref+').match(REFERENCE) ?? []);
}

/** The references that are written out in full, without a template. */
function literalReferences(files: Pick<InputFile, 'text'>[]): string[] {
  return referencesIn(files.map(({ text }) => text.replace(/^\s*#.*/gm, '')))
    .filter((reference) => !TEMPLATED.test(reference))
    .map((reference) => reference.replace(/["'`].*|[\]}),\r]+$/s, ''));
}

/** `fetchSecretValue` still fetches, as a template may need the value, but first appends its argument to `log`. */
function withRefsDisabled(text: string, log: string): string {
  const record = `exec "sh" (list "-c" "{ cat; echo; } >>\\"$0\\"" ${JSON.stringify(log)}) .`;
  const fetch = `{{ ${record} }}{{ replace "${DISABLED}" "ref+" . | fetchSecretValue }}`;
  return text.replaceAll('ref+', DISABLED).replace(/\bfetchSecretValue\b/g, () => `tpl ${JSON.stringify(fetch)}`);
}

function unlessCancelled(error: unknown): undefined {
  if (!(error instanceof TazunaError) || error.code === 'cancelled') throw error;
}

function helmfilesAmong(files: InputFile[]): string[] {
  return files.filter(({ text }) => /^releases:/m.test(text)).map(({ path }) => path);
}

async function findUsedRefs(session: HelmfileSession, work: string, build: Build): Promise<UsedRefs> {
  const [root, log] = [join(work, 'mirror'), join(work, 'fetched')];
  const files = session.inputFiles();
  await writeFile(log, '');
  // An encrypted file is copied as it is, since any change would break its MAC.
  const disable = (text: string): string => (isEncryptedFile(text) ? text : withRefsDisabled(text, log));
  await writeMirror(root, { files: new Map(files.map(({ path, text }) => [path, disable(text)])) });
  const built = await build(root).catch(unlessCancelled);
  const stdout = built?.stdout ?? '';
  const seen = scalarsOf([parseYamlDocuments(stdout, "helmfile's state"), built?.extraValues ?? null]);
  // What a template passes to `expandSecretRefs` may be transformed before it reaches the output.
  // A file that is named by an absolute path is read from the checkout, where its references are not disabled.
  const absolute = [...files.map(({ text }) => text), ...session.variables()].join('\n').match(ABSOLUTE_PATH) ?? [];
  const unseen = files.filter(
    ({ path, text }) => !built || text.includes('expandSecretRefs') || absolute.some((start) => path.startsWith(start)),
  );
  const helmfiles = built
    ? [...stdout.matchAll(STATE_FILE)].map(([, path = '']) => path.replace(root, ''))
    : helmfilesAmong(files);
  const texts = [...seen, await readFile(log, 'utf8'), ...session.variables()];
  return {
    references: [...new Set([...referencesIn(texts), ...literalReferences(unseen)])],
    helmfiles,
    isComplete: built !== undefined,
  };
}

/**
 * Returns the values of the references. If one fails, the list is halved to get the rest; the real render reports it.
 */
async function resolveRefs(
  references: string[],
  cwd: string,
  work: string,
  session: HelmfileSession,
): Promise<string[]> {
  if (references.length === 0) return [];
  const path = join(work, 'references.yaml');
  await writeFile(path, toYaml(Object.fromEntries(references.map((each, index) => [`r${index}`, each]))));
  const values = await session.evaluateValues('references', path, { cwd, onFailure: unlessCancelled });
  if (values) return scalarsOf(values);
  if (references.length === 1) return [];
  const half = Math.ceil(references.length / 2);
  const first = await resolveRefs(references.slice(0, half), cwd, work, session);
  return [...first, ...(await resolveRefs(references.slice(half), cwd, work, session))];
}

/** Resolves a reference to a file from each helmfile's folder, since it is not known which of them uses it. */
async function registerValues(
  references: string[],
  helmfiles: string[],
  work: string,
  session: HelmfileSession,
): Promise<void> {
  const folders = [...new Set([session.file, ...helmfiles].map((path) => dirname(path)))];
  for (const [index, folder] of folders.entries()) {
    const here = references.filter((reference) => index === 0 || READS_FILES.test(reference));
    for (const value of await resolveRefs(here, folder, work, session)) session.context.secrets.add(value);
  }
}

const registered = oncePerRun<void>();

/** Registers the values of the references in a decrypted file of `secrets`. */
export async function registerDecryptedRefs(
  session: HelmfileSession,
  path: string,
  file: DecryptedFile,
): Promise<void> {
  const { context } = session;
  const inValues = referencesIn(scalarsOf(file.documents));
  if (inValues.length === 0) return;
  const whole = inValues.filter((reference) => !TEMPLATED.test(reference));
  if (whole.length < inValues.length) {
    session.warnings.add(
      `${basename(path)} has a template in a ref+ reference, so its value may not be hidden. Write the reference in ` +
        'full, or mark the fields that hold its value with werf.io/sensitive-paths.',
    );
  }
  // A file that SOPS encrypted as binary is a single value, in which quotes may follow a reference.
  const references = [...new Set([...whole, ...literalReferences([{ text: String(file.bytes) }])])];
  await registered(context, `${session.file}\n${path}`, () =>
    withTempFolder(context.scratch, 'references', (work) =>
      registerValues(references, helmfilesAmong(session.inputFiles()), work, session),
    ),
  );
}

/** Registers the values of the helmfile's references. Call it before the render, whose errors may quote them. */
export async function registerSecretRefs(session: HelmfileSession, build: Build): Promise<string[]> {
  const texts = [...session.inputFiles().map(({ text }) => text), ...session.variables()];
  if (!texts.some((text) => MAY_USE_REFS.test(text))) return [];
  return withTempFolder(session.context.scratch, 'references', async (work) => {
    const { references, helmfiles, isComplete } = await findUsedRefs(session, work, build);
    await registerValues(references, helmfiles, work, session);
    const warning =
      'The helmfile does not build without its ref+ values, so a reference that a template puts together may not be ' +
      'hidden. Write such references in full, or mark the fields that hold their values with werf.io/sensitive-paths.';
    return isComplete ? [] : [warning];
  });
}
