import { resolve } from 'node:path';
import { parseAddress } from '../../tfstate/address.ts';
import { type Backend, workspaceKey } from '../../tfstate/backend.ts';
import { undeclaredState } from '../../tfstate/states.ts';
import type { Findings } from '../reader/findings.ts';
import type { SpecInput } from '../schema/file.ts';
import type { ManifestInput } from '../schema/manifest.ts';
import type { TfstateInput } from '../schema/tfstates.ts';
import { checkUniqueNames } from './unique-names.ts';

function backendOf({ backend }: TfstateInput, directory: string, findings: Findings): Backend | undefined {
  const { type, local, s3 } = backend;
  const other = type === 's3' ? 'local' : 's3';
  if (backend[other]) findings.error([backend, other], `"${other}" cannot be set with "type: ${type}"`, 'Remove it.');
  if (type === 'local' && local) return { type, path: resolve(directory, local.path) };
  if (type === 's3' && s3) {
    const { bucket, key, workspace, workspaceKeyPrefix, usePathStyle, endpoint } = s3;
    const access = { region: s3.region || undefined, profile: s3.profile || undefined, endpoint, usePathStyle };
    return { type, bucket, key: workspaceKey(key, workspace, workspaceKeyPrefix), ...access };
  }
  const fields = type === 's3' ? '"bucket" and "key"' : '"path"';
  findings.error([backend, type], `a backend of "type: ${type}" has no "${type}"`, `Add it, with ${fields}.`);
  return undefined;
}

export function resolveBackends(inputs: TfstateInput[], directory: string, findings: Findings): Map<string, Backend> {
  checkUniqueNames('Terraform state', inputs, findings);
  return new Map(
    inputs.flatMap((input) => {
      const backend = backendOf(input, directory, findings);
      return backend ? [[input.name, backend] as const] : [];
    }),
  );
}

/** Checks the state that each provider and helmfile var names, and the var's address. It reads no state. */
export function checkStateReferences(spec: SpecInput, entries: ManifestInput[], findings: Findings): void {
  const declared = (spec.tfstates ?? []).map(({ name }) => name);
  const vars = entries.flatMap(({ helmfile, oras }) =>
    Object.values((helmfile ?? oras?.delegate.helmfile)?.vars ?? {}),
  );
  const providers = (spec.providers ?? []).filter(({ type }) => type === 'tfstate');
  for (const { tfstate } of [...vars, ...providers]) {
    if (!tfstate || declared.includes(tfstate.source)) continue;
    const { message, remedy } = undeclaredState(tfstate.source, declared);
    findings.error([tfstate, 'source'], message, remedy);
  }
  for (const { tfstate } of vars)
    if (tfstate) findings.attempt([tfstate, 'address'], () => parseAddress(tfstate.address));
}
