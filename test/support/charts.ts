import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { packChart } from '../../src/render/helm/chart-archive.ts';
import type { RenderContext } from '../../src/render/render-context.ts';
import type { Loose } from './api.ts';
import { pathWithTools, run, type Toolset } from './tools.ts';

export type Files = Record<string, string | Uint8Array>;

export const HELMS = [
  { helm: 'Helm 3', toolset: 'helm3' },
  { helm: 'Helm 4', toolset: 'main' },
] as const;

/** A chart with one ConfigMap, named after the release, whose `data` is the given template. */
export function chartFiles(name: string, data: string, more: Files = {}, version = '1.0.0'): Files {
  return {
    'Chart.yaml': `apiVersion: v2\nname: ${name}\nversion: ${version}\n`,
    'templates/config.yaml': `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}-{{ .Chart.Name }}\ndata:\n${data.replace(/^/gm, '  ')}\n`,
    ...more,
  };
}

export function under(folder: string, files: Files): Files {
  return Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));
}

export function archiveOf(files: Files): Buffer {
  return packChart(new Map(Object.entries(files).map(([path, content]) => [path, Buffer.from(content)])));
}

/** Every file under a folder, with its content. */
export function snapshot(folder: string): Record<string, string> {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(paths.map((path) => [path, readFileSync(path, 'latin1')]));
}

/** A checkout with the given files and a context without a cluster. Both end with the test. */
export function checkout(files: Files, toolset: Toolset = 'main', more: Partial<RenderContext> = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'render-')));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const [directory, scratch, home] = ['work', 'scratch', 'home'].map((name) => join(root, name));
  for (const folder of [directory, scratch, home]) mkdirSync(folder);
  const path = (name: string) => join(directory, name);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), content);
  }
  const secrets = new Set<string>();
  const logged: string[] = [];
  const record = (line: string) => void logged.push(line);
  const context: RenderContext = {
    directory,
    providers: [],
    plannedApiVersions: [],
    isUpgrade: false,
    cache: 'use',
    scratch,
    secrets,
    log: { debugEnabled: false, debug: record, info: record, warn: record, waiting() {} },
    signal: new AbortController().signal,
    ...more,
    env: { PATH: pathWithTools(toolset), HOME: home, ...more.env },
  };
  return { root, path, context, secrets, logged };
}

/** The `data` of each rendered object, by name. */
export function dataByName({ objects }: Loose): Record<string, Loose> {
  return Object.fromEntries(objects.map(({ object }: Loose) => [object.metadata.name, object.data]));
}

/** Serves charts as an HTTP repository on loopback until the test ends. `login` is `user:password`. */
export async function serveCharts(charts: Files[], login?: string): Promise<string> {
  const served = new Map<string, Buffer | string>();
  const entries: Record<string, object[]> = {};
  for (const files of charts) {
    const [, name, version] = /name: (.*)\nversion: (.*)/.exec(String(files['Chart.yaml'])) ?? [];
    served.set(`/${name}-${version}.tgz`, archiveOf(files));
    entries[name] = [...(entries[name] ?? []), { apiVersion: 'v2', name, version, urls: [`${name}-${version}.tgz`] }];
  }
  served.set('/index.yaml', JSON.stringify({ apiVersion: 'v1', entries }));
  const server = createServer(({ url = '', headers }, response) => {
    if (login && headers.authorization !== `Basic ${btoa(login)}`) response.writeHead(401).end();
    else response.writeHead(served.has(url) ? 200 : 404).end(served.get(url));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Pushes a chart to `oci://HOST/charts`. */
export async function pushChart(host: string, files: Files): Promise<void> {
  const { path, context } = checkout({ 'chart.tgz': archiveOf(files) });
  await run('helm', ['push', path('chart.tgz'), `oci://${host}/charts`, '--plain-http'], { env: context.env });
}
