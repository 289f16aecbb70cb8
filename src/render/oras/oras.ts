import { mkdtemp, readdir } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { messageOf, TazunaError } from '../../base/errors.ts';
import type { OrasOptions } from '../../config/manifest.ts';
import type { Rendered } from '../../objects/rendered.ts';
import { renderHelmfile } from '../helmfile/helmfile.ts';
import { renderKustomize } from '../kustomize.ts';
import type { RenderContext } from '../render-context.ts';
import { withDecryptedKustomization } from '../sops/kustomization.ts';
import { foldersRead, kustomizeInputs } from '../tool/input-files.ts';
import { type PulledArtifact, pullArtifact, secretsOf } from './pull-artifact.ts';
import { liesWithin, unpackArchive } from './unpack-archive.ts';

/** Each render gets its own copy, because helmfile may write beside its input. */
async function unpack(
  { archive, pinnedReference }: PulledArtifact,
  { scratch, signal }: RenderContext,
): Promise<string> {
  const folder = await mkdtemp(join(scratch, 'artifact-'));
  try {
    await unpackArchive(archive, folder, signal);
    return folder;
  } catch (cause) {
    if (signal.aborted) throw new TazunaError('cancelled', `Cancelled while unpacking ${pinnedReference}`);
    throw new TazunaError('render', `Cannot unpack ${pinnedReference}: ${messageOf(cause)}.`, {
      remedy: 'Push a gzipped tar that holds only files, directories and links to its own content.',
      cause,
    });
  }
}

async function locateTarget(folder: string, { target = '.', reference }: OrasOptions): Promise<string> {
  const path = join(folder, target);
  if (await liesWithin(folder, path)) return path;
  const names = (await readdir(folder)).slice(0, 20);
  throw new TazunaError('render', `The artifact ${reference} does not contain the target "${target}".`, {
    remedy: `Correct oras.target. The top level of the artifact has: ${names.join(', ') || 'nothing'}.`,
  });
}

/** kustomize's own restriction covers only files. A base or a `chartHome` may still be any folder on the machine. */
function refuseOutsideFolders(folder: string, path: string, { reference }: OrasOptions): void {
  const outside = foldersRead(kustomizeInputs(path)).find((read) => relative(folder, read).split(sep)[0] === '..');
  if (!outside) return;
  throw new TazunaError('render', `The artifact ${reference} reads ${outside}, which is outside it.`, {
    remedy: 'Put that folder into the artifact, or set "oras.delegate.kustomize.loadRestrictor: none".',
  });
}

/** Pulls an OCI artifact and renders it as a kustomization or a helmfile. */
export async function renderOras(options: OrasOptions, context: RenderContext): Promise<Rendered> {
  const { auth, delegate } = options;
  for (const secret of auth ? secretsOf(auth) : []) context.secrets.add(secret);
  const artifact = await pullArtifact(options, context);
  const folder = await unpack(artifact, context);
  const path = await locateTarget(folder, options);
  if (delegate.type === 'kustomize' && delegate.options.loadRestrictor !== 'none') {
    refuseOutsideFolders(folder, path, options);
  }
  const rendered =
    delegate.type === 'kustomize'
      ? await withDecryptedKustomization(path, context, (copy) => renderKustomize(copy, delegate.options, context))
      : await renderHelmfile(path, delegate.options, context);
  return { ...rendered, origin: artifact.pinnedReference };
}
