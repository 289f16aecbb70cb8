// Copies Secrets from the cluster to 1Password, and writes a GenesisSecret file for each. It only reads the cluster.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from 'es-toolkit';
import { RE2JS } from 're2js';
import { enumerate } from '../../base/enumerate.ts';
import { messageOf, type Problem, TazunaError } from '../../base/errors.ts';
import { replaceFiles } from '../../base/system/replace-files.ts';
import { readTextFile } from '../../base/system/text.ts';
import { toYaml } from '../../base/yaml/print.ts';
import { connect } from '../../kube/connect.ts';
import { resolveContext } from '../../kube/kubeconfig/context.ts';
import { describeObject, type KubeObject } from '../../objects/object.ts';
import { ownerOf } from '../../objects/ownership.ts';
import { fetchFields } from '../../secrets/providers/one-password.ts';
import { createItem, labelFor, listTitles } from '../../secrets/providers/one-password-vault.ts';
import { registerSensitiveValues } from '../../secrets/redaction/known-secrets.ts';
import { SECRET_TYPE } from '../../state/format.ts';
import type { RunContext } from '../session/run-context.ts';
import { type Importable, importableOf, recordKindOf } from './importable.ts';

export interface ImportRequest {
  opHost: string;
  vault: string;
  /** Empty for all namespaces. */
  namespace: string;
  labelSelector?: string;
  nameRegex?: string;
  note?: string;
  dumpDir: string;
  dryRun?: boolean;
}

type Import = ImportRequest & { runContext: RunContext; print(line: string): void };

/** The label of the item's field for each of the Secret's keys. */
type Labels = Map<string, string>;

async function selectSecrets({ runContext, namespace, labelSelector, nameRegex = '' }: Import): Promise<KubeObject[]> {
  const { log, signal, redactor } = runContext;
  const [invalid, pattern] = attempt(() => RE2JS.compile(nameRegex));
  if (!pattern) throw new TazunaError('usage', `--name-regex: ${messageOf(invalid)}`, { remedy: "Use Go's syntax." });
  const cluster = await connect(await resolveContext(runContext), { concurrency: 1, signal, log, secrets: redactor });
  const listed = await cluster
    .list({ ...SECRET_TYPE, namespace: namespace || undefined, labelSelector })
    .finally(() => cluster.close());
  const secrets: KubeObject[] = [];
  for (const secret of listed.filter(({ metadata }) => pattern.matcher(metadata.name).find())) {
    const kind = recordKindOf(secret);
    if (kind) log.info(`skipped ${describeObject(secret)}: ${kind}`);
    else secrets.push(secret);
  }
  const place = `${namespace ? `Namespace ${namespace} of context` : 'Context'} "${cluster.context}"`;
  if (secrets.length === 0) log.warn(`${place} has no matching Secret to import.`);
  return secrets;
}

/** Reads the item as a render would, and throws unless it has every value. Go Tazuna's labels are the keys themselves. */
async function labelsInItem(
  { output, values }: Importable,
  { vault, runContext }: Import,
  remedy: string,
): Promise<Labels> {
  const fields = await fetchFields({ vault, item: output.name }, runContext);
  const stored = new Map(fields.map(({ label, value }) => [label, value ?? '']));
  const labels: Labels = new Map();
  for (const [key, value] of values) {
    const label = [labelFor(key), key].find((candidate) => stored.get(candidate) === value);
    if (label) labels.set(key, label);
  }
  const different = [...values.keys()].filter((key) => !labels.has(key));
  if (different.length === 0) return labels;
  const message = `item "${output.name}" in vault "${vault}" lacks its value of ${enumerate(different)}`;
  throw new TazunaError('secret', message, { remedy });
}

function fileText({ output }: Importable, labels: Labels, { opHost, vault }: Import): string {
  const uri = `op://${opHost}/${encodeURIComponent(vault)}/${output.name}`;
  const items = Object.fromEntries([...labels].map(([key, label]) => [label, { mapTo: key }]));
  return toYaml({ spec: { secrets: [{ uri, preferLabel: true, items }], outputs: [{ kubernetesSecret: output }] } });
}

async function copyToVault(importable: Importable, run: Import): Promise<Labels> {
  const { output, values } = importable;
  const note = `Imported by Tazuna from Secret ${output.namespace}/${output.name}.\n${run.note ?? ''}`.trim();
  const fields = new Map([...values].map(([key, value]) => [labelFor(key), value]));
  await createItem(run.vault, { title: output.name, note, fields }, run.runContext);
  run.runContext.log.info(`created item ${output.name}`);
  const remedy = '1Password did not keep the value as it was given. Delete the item, and use a SOPS file instead.';
  return labelsInItem(importable, run, remedy);
}

function warnOfOwners(secret: KubeObject, { droppedMarks }: Importable, { log }: RunContext): void {
  const owner = ownerOf(secret);
  if (owner) {
    log.warn(
      `${describeObject(secret)} is deployed by the project whose state is in namespace ${owner}. ` +
        'Remove it from its present manifest when you add the new file.',
    );
  }
  if (droppedMarks.length > 0) {
    log.warn(
      `The file of ${describeObject(secret)} leaves out ${enumerate(droppedMarks)}. ` +
        'Stop Flux or Argo CD from managing it before you apply.',
    );
  }
}

/** The file is written last, so one that exists has a complete item, and a rerun goes on where a run stopped. */
async function importSecret(secret: KubeObject, titles: string[], run: Import): Promise<void> {
  const { runContext, dumpDir, dryRun, print } = run;
  const importable = importableOf(secret);
  const { name } = secret.metadata;
  const path = join(dumpDir, `${name}.yaml`);
  // A second item whose title differs only in letter case could make both ambiguous to op.
  const hasItem = titles.some((title) => title.toLowerCase() === name);
  const labels = hasItem
    ? await labelsInItem(importable, run, 'No item is ever changed. Correct or rename it, or use another --vault.')
    : new Map([...importable.values.keys()].map((key) => [key, labelFor(key)]));
  const hasFile = existsSync(path);
  if (hasFile && (await readTextFile(path)) !== fileText(importable, labels, run)) {
    throw new TazunaError('secret', `${path} exists, with other content`, {
      remedy: 'Delete it to have it written again, or use another --dump-dir.',
    });
  }

  if (hasItem) runContext.log.info(`item ${name} exists, with the same values`);
  else if (dryRun) runContext.log.info(`would create item ${name}`);
  const stored = hasItem || dryRun ? labels : await copyToVault(importable, run);
  if (hasFile) return print(`unchanged: ${path}`);
  warnOfOwners(secret, importable, runContext);
  if (dryRun) return print(`DRYRUN: generate GenesisSecret into ${path}`);
  replaceFiles(new Map([[path, fileText(importable, stored, run)]]));
  print(`created: ${path}`);
}

function refuseSharedName(secret: KubeObject, secrets: KubeObject[]): void {
  const other = secrets.find((each) => each !== secret && each.metadata.name === secret.metadata.name);
  if (!other) return;
  throw new TazunaError('secret', `it would share its item and its file with ${describeObject(other)}`, {
    remedy: 'Import each --namespace by itself, with its own --vault and --dump-dir.',
  });
}

/** Imports every Secret that can be imported, and then throws if any could not. */
export async function importSecrets(
  runContext: RunContext,
  request: ImportRequest,
  print: Import['print'],
): Promise<void> {
  const run = { ...request, runContext, print };
  const secrets = await selectSecrets(run);
  for (const secret of secrets) registerSensitiveValues(secret, runContext.redactor);
  const titles = await listTitles(request.vault, runContext);
  const problems: Problem[] = [];
  for (const secret of secrets) {
    try {
      refuseSharedName(secret, secrets);
      await importSecret(secret, titles, run);
    } catch (error) {
      if (!(error instanceof TazunaError) || runContext.signal.aborted) throw error;
      problems.push({
        severity: 'error',
        message: `${describeObject(secret)}: ${error.message}`,
        remedy: error.remedy,
      });
    }
  }
  if (problems.length === 0) return;
  throw new TazunaError('secret', `${problems.length} of ${secrets.length} Secrets cannot be imported`, { problems });
}
