// The commands that `helmfile sync` runs around a release.
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { type JsonMap, mapAt, mapsAt, stringAt } from '../../base/json.ts';
import { runTool } from '../../base/system/process.ts';
import { toYaml } from '../../base/yaml/print.ts';
import { releaseKey, type SyncHook } from '../../objects/helmfile-release.ts';
import type { RenderContext } from '../render-context.ts';
import { rendererEnv, runRenderer } from '../tool/run-renderer.ts';
import { type DeclaredRelease, textsAt } from './declared-releases.ts';

const SYNC_EVENTS: SyncHook['event'][] = ['presync', 'postsync'];
const REMOVAL_EVENTS = [...SYNC_EVENTS, 'preuninstall', 'postuninstall'];

/** Stands in for Helm and for each command. As a command, it appends its arguments to a file. */
const RECORDER = `#!/bin/sh
case "$1" in
  version) echo v3.19.0 ;;
  record) file="$2"; shift 2; printf '%s\\0' "$@" > "$0.$file" ;;
esac
`;

function hooksAt({ entry }: DeclaredRelease, event: string): JsonMap[] {
  return mapsAt(entry, 'hooks').filter((hook) => textsAt(hook, 'events').includes(event));
}

/** The command and its arguments. `kubectlApply` is helmfile's short form of `kubectl apply`. */
function wordsOf(hook: JsonMap): string[] {
  const [filename, kustomize] = ['filename', 'kustomize'].map((key) => stringAt(hook, 'kubectlApply', key));
  if (filename) return ['kubectl', 'apply', '-f', filename];
  if (kustomize) return ['kubectl', 'apply', '-k', kustomize];
  return [String(hook.command), ...textsAt(hook, 'args')];
}

/**
 * helmfile evaluates a hook's templates only when it runs the hook. So this has it sync a copy of the release, in which
 * Helm does nothing and each command only writes down its words.
 */
async function evaluated(
  { entry, state, name, namespace, path }: DeclaredRelease,
  hooks: { event: string; words: string[] }[],
  context: RenderContext,
): Promise<string[][]> {
  const texts = hooks.flatMap(({ words }) => words);
  if (!texts.some((text) => text.includes('{{'))) return hooks.map(({ words }) => words);
  const folder = await mkdtemp(join(context.scratch, 'hooks-'));
  try {
    const command = join(folder, 'recorder');
    await writeFile(command, RECORDER, { mode: 0o700 });
    const environment = context.environment || 'default';
    const recording = hooks.map(({ event, words }, index) => ({
      events: [event],
      command,
      args: ['record', String(index), ...words],
    }));
    const { version, labels } = entry;
    // helmfile may download or convert a chart, so the real one is named only if a hook asks for it.
    const chart = texts.some((text) => text.includes('.Chart')) ? entry.chart : 'none/none';
    const copy = [
      { environments: { [environment]: { values: [mapAt(state, 'renderedvalues')] } } },
      { releases: [{ name, namespace, chart, version, labels, hooks: recording }] },
    ]
      .map((part) => toYaml(part as JsonMap))
      .join('---\n');
    const args = ['--file=-', `--environment=${environment}`, `--helm-binary=${command}`, '--quiet', 'sync'];
    const env = { ...rendererEnv(context), TMPDIR: folder, HELMFILE_CACHE_HOME: folder, HELMFILE_RENDER_YAML: 'true' };
    // The copy is itself read as a template, so the hooks' own templates are quoted.
    const options = { env, cwd: dirname(path), signal: context.signal, input: copy.replaceAll('{{', '{{`{{`}}') };
    await runRenderer('helmfile', [...args, '--skip-deps'], options, context, () => [
      { path: '', text: copy, holds: 'values' },
    ]);
    const recorded = hooks.map((_, index) => readFile(`${command}.${index}`, 'utf8'));
    return (await Promise.all(recorded)).map((text) => text.split('\0').slice(0, -1));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** The commands run in the folder of the file that declares them, and see only this run's kube context. */
export async function syncHooksOf(release: DeclaredRelease, context: RenderContext): Promise<SyncHook[]> {
  const hooks = SYNC_EVENTS.flatMap((event) =>
    hooksAt(release, event).map((hook) => ({ event, words: wordsOf(hook), showLogs: hook.showlogs === true })),
  );
  const words = await evaluated(release, hooks, context);
  const cwd = dirname(release.path);
  return hooks.map(({ event, showLogs }, index): SyncHook => {
    const [command = '', ...args] = words[index] ?? [];
    const program = command.includes('/') ? resolve(cwd, command) : command;
    const run = async (signal: AbortSignal, timeoutMs: number): Promise<string> => {
      const options = { env: rendererEnv(context), cwd, signal, timeoutMs, errorCode: 'apply' as const };
      const { stdout, stderr } = await runTool(program, args, options);
      return stdout + stderr;
    };
    return { release: releaseKey(release), event, command, args, showLogs, run };
  });
}

/** Names the hooks that `helmfile sync` would run for `release`, and we do not. */
export function skippedHookWarnings(release: DeclaredRelease, syncHooks: boolean): string[] {
  const isRemoved = release.entry.installed === false;
  if (syncHooks && !isRemoved) return [];
  const events = (isRemoved ? REMOVAL_EVENTS : SYNC_EVENTS).filter((event) => hooksAt(release, event).length > 0);
  if (events.length === 0) return [];
  const why = isRemoved ? 'An uninstall runs no command.' : 'Set helmfile.syncHooks: true to run them.';
  return [`The ${events.join(' and ')} hooks of release ${releaseKey(release)} are skipped. ${why}`];
}
