import { type ExecFileException, execFile } from 'node:child_process';
import { attempt } from 'es-toolkit';
import * as z from 'zod';
import { TazunaError } from '../../base/errors.ts';
import { lastLines } from '../../base/excerpts.ts';
import { stringifyJson } from '../../base/json.ts';
import { parseYamlDocuments } from '../../base/yaml/parse.ts';
import { KubeError } from '../kube-error.ts';
import type { KubeContext } from './context.ts';
import type { ExecEntry } from './file.ts';

/** Long enough for a person to log in through a browser. */
const PLUGIN_TIMEOUT_MS = 120_000;
const REPORTED_STDERR_LIMIT = 2000;
const CLUSTER_EXTENSION = 'client.authentication.k8s.io/exec';

const outputSchema = z.object({
  apiVersion: z.string().nullish(),
  kind: z.literal('ExecCredential').nullish(),
  status: z
    .object({
      token: z.string().nullish(),
      clientCertificateData: z.string().nullish(),
      clientKeyData: z.string().nullish(),
      expirationTimestamp: z.iso.datetime({ offset: true }).nullish(),
    })
    .refine((status) => status.token || status.clientCertificateData)
    .refine((status) => !status.clientCertificateData === !status.clientKeyData),
});

type PluginCredential = z.infer<typeof outputSchema>['status'];

interface PluginRun {
  exec: ExecEntry;
  context: KubeContext;
  /** The cluster's certificate authority, in PEM. */
  ca: string | undefined;
  signal: AbortSignal;
}

/** Runs a client-go credential plugin, such as `aws eks get-token`. Its standard output is never quoted. */
export async function runExecPlugin(run: PluginRun): Promise<PluginCredential> {
  const { exec, context, signal } = run;
  if (exec.interactiveMode === 'Always') {
    throw new TazunaError('config', `${describePlugin(run)} needs a terminal, and tazuna gives it none.`, {
      remedy: 'Log in first, and set its interactiveMode to IfAvailable.',
    });
  }
  const env = {
    ...context.env,
    ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: execInfo(run),
  };
  const output = await new Promise<string>((resolve, reject) => {
    const options = { env, signal, timeout: PLUGIN_TIMEOUT_MS, killSignal: 'SIGKILL' } as const;
    const child = execFile(exec.command, exec.args ?? [], options, (error, stdout, stderr) =>
      error ? reject(failureOf(run, error, stderr)) : resolve(stdout),
    );
    child.stdin?.destroy();
  });
  const { apiVersion, status } = parseOutput(run, output);
  if (apiVersion === exec.apiVersion) return status;
  throw new KubeError('unauthorized', `${describePlugin(run)} did not answer in ${exec.apiVersion}.`, {
    remedy: 'Set exec.apiVersion to the version that the plugin prints, or upgrade the plugin.',
  });
}

function parseOutput(run: PluginRun, output: string): z.infer<typeof outputSchema> {
  const [, parsed] = attempt(() => outputSchema.parse(parseYamlDocuments(output, 'The output')[0]));
  if (parsed) return parsed;
  throw new KubeError('unauthorized', `${describePlugin(run)} printed no ExecCredential with a token or certificate.`);
}

function execInfo({ exec, context: { cluster }, ca }: PluginRun): string {
  const clusterInfo = {
    server: cluster.server,
    'tls-server-name': cluster['tls-server-name'],
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'],
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'proxy-url': cluster['proxy-url'],
    'disable-compression': cluster['disable-compression'],
    config: cluster.extensions?.find(({ name }) => name === CLUSTER_EXTENSION)?.extension,
  };
  const spec = { interactive: false, cluster: exec.provideClusterInfo ? clusterInfo : undefined };
  return stringifyJson({ apiVersion: exec.apiVersion, kind: 'ExecCredential', spec });
}

function describePlugin({ exec, context }: PluginRun): string {
  return `The credential plugin "${exec.command}" of context "${context.name}"`;
}

function failureOf(run: PluginRun, error: ExecFileException, stderr: string): TazunaError {
  if (error.code === 'ENOENT') {
    return new TazunaError('missing-tool', `${describePlugin(run)} is not installed.`, {
      remedy: run.exec.installHint?.trim() || 'Install it and put it on PATH.',
    });
  }
  const outcome = error.killed ? 'did not finish in time' : `failed (${error.code ?? error.signal})`;
  const said = lastLines(stderr.trim(), REPORTED_STDERR_LIMIT);
  return new KubeError('unauthorized', `${describePlugin(run)} ${outcome}${said ? `: ${said}` : '.'}`);
}
