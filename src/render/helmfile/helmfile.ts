import { dirname, join, resolve } from 'node:path';
import { TazunaError } from '../../base/errors.ts';
import { type Json, type JsonMap, stringAt, stringifyJson } from '../../base/json.ts';
import { oncePerRun } from '../../base/once-per-run.ts';
import { parseYamlDocuments } from '../../base/yaml/parse.ts';
import { toYaml } from '../../base/yaml/print.ts';
import type { HelmfileOptions } from '../../config/manifest.ts';
import { releaseKey } from '../../objects/helmfile-release.ts';
import type { Rendered, RenderedObject } from '../../objects/rendered.ts';
import { isEncryptedFile } from '../../secrets/sops.ts';
import { encryptedAmong } from '../ciphertext.ts';
import { parseHelmOutput, type ReleaseOutput, withoutRepeatedCrds } from '../helm/helm-output.ts';
import { untilNextSecond } from '../helm/next-second.ts';
import { mergeValues, readValuesFile } from '../helm/values.ts';
import type { RenderContext } from '../render-context.ts';
import { HelmfileSession } from './helmfile-session.ts';
import type { TemplatedRelease } from './releases.ts';
import { registerDecryptedRefs, registerSecretRefs } from './secret-refs.ts';
import { readSyncSettings, selectorFlags } from './sync-settings.ts';

const registered = oncePerRun<string[]>();

/** Reads `extraValueFiles`. A `.gotmpl` file is rendered first, because helmfile's `--values` accepts no template. */
async function readExtraValues(session: HelmfileSession, options: HelmfileOptions): Promise<JsonMap[]> {
  const layers: JsonMap[] = [];
  for (const name of options.extraValueFiles) {
    const path = resolve(dirname(session.file), name);
    if (path.endsWith('.gotmpl')) layers.push(mergeValues((await session.evaluateValues('extra-values', path)) ?? []));
    else layers.push(await readValuesFile(path));
  }
  return layers;
}

/** Registers the helmfile's `ref+` values as secrets, once in a run. Returns warnings. */
function registerRefs(path: string, session: HelmfileSession, options: HelmfileOptions): Promise<string[]> {
  const { context } = session;
  return registered(
    context,
    stringifyJson([session.file, options.vars, options.extraValueFiles, context.environment ?? ''] as Json),
    () =>
      registerSecretRefs(session, (root) => {
        const extraValueFiles = options.extraValueFiles.map((name) => join(root, resolve(dirname(session.file), name)));
        const mirrored = { ...options, extraValueFiles };
        return HelmfileSession.open(join(root, path), mirrored, context, async (copy) => ({
          extraValues: await readExtraValues(copy, mirrored),
          stdout: (await copy.run(['build', '--embed-values'])).stdout,
        }));
      }),
  );
}

async function templateReleases(session: HelmfileSession, options: HelmfileOptions): Promise<TemplatedRelease[]> {
  const layers = await readExtraValues(session, options);
  // Lets the session declare a missing environment, which it cannot notice in a run with selectors.
  if (options.selectors?.length) await session.run(['build']);
  const args = [...selectorFlags(options), 'template', ...(options.includeCRDs ? ['--include-crds'] : [])];
  const { stdout, releases } = await session.run(args, {
    kubeVersion: options.kubeVersion,
    extraValues: layers.length > 0 ? toYaml(mergeValues(layers)) : undefined,
  });
  if (/^kind:/m.test(stdout)) {
    throw new TazunaError('render', 'the helmfile rendered a release with a Helm binary of its own', {
      remedy: 'Remove helmBinary from the helmfile, and put that Helm on the PATH.',
    });
  }
  // Sort the releases, because helmfile renders the files of a helmfile.d in parallel, in no fixed order.
  return releases.toSorted((a, b) => (releaseKey(a) < releaseKey(b) ? -1 : 1));
}

/**
 * Finds SOPS files that are used, still encrypted, as environment values. Their ciphertext may never reach an object.
 */
async function encryptedEnvironment(session: HelmfileSession): Promise<string[]> {
  const encrypted = session.inputFiles().filter(({ text }) => isEncryptedFile(text));
  if (encrypted.length === 0) return [];
  const states = parseYamlDocuments((await session.run(['build'])).stdout, "helmfile's state");
  const checksums = states.flatMap((state) => stringAt(state, 'renderedvalues', 'sops', 'mac') ?? []);
  return encryptedAmong(encrypted.filter(({ text }) => checksums.some((checksum) => text.includes(checksum))));
}

function parseReleases(releases: TemplatedRelease[], { hooks, defaultNamespace }: HelmfileOptions): ReleaseOutput {
  const parsed = releases.map(({ name, namespace, output }) => parseHelmOutput(output, { name, namespace }, hooks));
  return {
    objects: withoutRepeatedCrds(parsed.flatMap(({ objects }) => objects)).map((each) =>
      defaultNamespace ? { ...each, defaultNamespace } : each,
    ),
    warnings: parsed.flatMap(({ warnings }) => warnings),
  };
}

/** Renders every release of a helmfile with the real helmfile. `path` is the file or its folder. */
export function renderHelmfile(path: string, options: HelmfileOptions, context: RenderContext): Promise<Rendered> {
  return HelmfileSession.open(path, options, context, async (session) => {
    session.onDecrypted = (name, file): Promise<void> => registerDecryptedRefs(session, name, file);
    const refWarnings = await registerRefs(path, session, options);
    const releases = await templateReleases(session, options);
    const renderedAt = Date.now();
    const { objects, warnings } = parseReleases(releases, options);
    const sync = await readSyncSettings(session, options, releases);
    const ignoredContexts = [...new Set(releases.flatMap(({ kubeContext }) => kubeContext ?? []))].map(
      (name) => `The helmfile's kubeContext ${name} is ignored: every release goes to the context of this run.`,
    );
    const fetched = [...new Set(releases.flatMap((release) => release.fetched ?? []))];
    // A helmfile's templates may run any command, so every helmfile may render differently a second time.
    const again = async (): Promise<RenderedObject[]> => {
      await untilNextSecond(renderedAt);
      const second = await HelmfileSession.open(path, options, context, (next) => templateReleases(next, options));
      return parseReleases(second, options).objects;
    };
    return {
      ...sync,
      objects,
      encryptedFiles: [
        ...(await encryptedEnvironment(session)),
        ...releases.flatMap((release) => release.encryptedFiles),
      ],
      warnings: [...session.warnings, ...refWarnings, ...ignoredContexts, ...sync.warnings, ...warnings],
      seesApiVersions: releases.some((release) => release.seesApiVersions),
      seesUpgrade: releases.some(({ reads }) => reads.isUpgrade !== undefined),
      seesRevision: releases.some(({ reads }) => reads.revision !== undefined),
      ...(fetched.length > 0 ? { origin: `${fetched.length > 1 ? 'charts' : 'chart'} ${fetched.join(', ')}` } : {}),
      again,
    };
  });
}
