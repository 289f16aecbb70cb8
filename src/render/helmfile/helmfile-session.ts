import { existsSync, statSync } from 'node:fs';
import { copyFile, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { TazunaError } from '../../base/errors.ts';
import { type JsonMap, mapsAt } from '../../base/json.ts';
import { requireTool, ToolFailure } from '../../base/system/process.ts';
import { withTempFolder } from '../../base/system/temp-folder.ts';
import { readTextFile } from '../../base/system/text.ts';
import { parseYamlDocuments } from '../../base/yaml/parse.ts';
import { toYaml } from '../../base/yaml/print.ts';
import type { HelmfileOptions } from '../../config/manifest.ts';
import { HELMFILES } from '../../config/resolve/paths.ts';
import type { DecryptedFile } from '../../secrets/files/sops.ts';
import { blameEncryptedFiles } from '../ciphertext.ts';
import { helmConfigPath } from '../helm/repositories.ts';
import type { HelmContext } from '../helm/run-helm.ts';
import { mergeValues } from '../helm/values.ts';
import type { RenderContext } from '../render-context.ts';
import { usesSopsSecrets } from '../sops/needed.ts';
import { helmfileInputs } from '../tool/input-files.ts';
import type { InputFile } from '../tool/input-words.ts';
import { withOriginalPaths } from '../tool/mirror.ts';
import { rendererEnv, runRenderer } from '../tool/run-renderer.ts';
import { type HelmCall, installShim, withRelay } from './helm-relay.ts';
import { ReleaseRenderer, type ReleaseSettings, type TemplatedRelease } from './releases.ts';
import { decryptForHelmfile, mirrorForSecrets, type SecretsMirror } from './sops-secrets.ts';
import { resolveVars } from './vars.ts';

const FILE_NAMES = [...HELMFILES, 'helmfile.d'];
const NO_RELEASES = /no releases found that matches/;
/** How `--namespace` fails on a helmfile with a top-level namespace, or with a namespace in `needs`. */
const OWN_NAMESPACE = /Cannot use option --namespace and set attribute namespace|depend\(s\) on an undefined release/;
const USUAL_NAMESPACES =
  "The helmfile's own templates see the usual namespaces in .Namespace and .Release.Namespace, and not the preview's, " +
  "because it has a namespace at its top level, in needs or in a selector. Its charts see the preview's.";
const MISSING_VAR = /at <\$?\.(?:State)?Values\.((?:\w+\.)*(\w+))>: map has no entry for key "\2"/;
/** Keys that give a helmfile values of its own. Go Tazuna does not support them, so such a file is read strictly. */
const OWN_VALUES = /^(environments|bases|values|helmfiles):/m;

interface HelmfileOutput {
  stdout: string;
  releases: TemplatedRelease[];
}

interface RunSettings extends ReleaseSettings {
  /** Where helmfile runs; the helmfile's folder by default. */
  cwd?: string;
}

type EvaluateOptions = { cwd?: string; onFailure?: (error: unknown) => undefined };

function findHelmfile(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  const file = stats?.isDirectory() ? FILE_NAMES.map((name) => join(path, name)).find(existsSync) : stats && path;
  if (file) return file;
  throw new TazunaError('render', `${path} ${stats ? 'holds no helmfile' : 'does not exist'}`, {
    remedy: `Give the path of a helmfile, or of a folder with one of ${FILE_NAMES.join(', ')}.`,
  });
}

/** One helmfile with its vars, and a private folder for all that helmfile and Helm write. */
export class HelmfileSession {
  readonly file: string;
  readonly context: HelmContext;
  readonly warnings = new Set<string>();
  /** Called with each file of `secrets` before helmfile gets its plaintext. It may run further commands. */
  onDecrypted: ((path: string, file: DecryptedFile) => Promise<void>) | undefined;
  readonly #folder: string;
  /** Absent for a `helmfile.d` folder. */
  readonly #text: string | undefined;
  readonly #extraValueFiles: string[];
  #inputFiles: InputFile[] | undefined;
  /** Set if the helmfile has SOPS-encrypted `secrets`. Callers see only the checkout's paths. */
  #mirror: SecretsMirror | undefined;
  #values: JsonMap;
  #runs = 0;
  /** The helmfile's text with this run's environment added. Set only if the file does not declare it. */
  #amended: string | undefined;
  /** A preview's namespace, unless the helmfile has turned out to refuse `--namespace`. */
  #namespace: string | undefined;

  private constructor(
    file: string,
    text: string | undefined,
    values: JsonMap,
    folder: string,
    options: HelmfileOptions,
    context: RenderContext,
  ) {
    this.#extraValueFiles = options.extraValueFiles.map((name) => resolve(dirname(file), name));
    this.file = file;
    this.#text = text;
    this.#values = values;
    this.#folder = folder;
    this.#namespace = context.namespace;
    const helmEnv = {
      ...rendererEnv(context),
      TMPDIR: folder,
      HELMFILE_RENDER_YAML: 'true',
      HELMFILE_CACHE_HOME: join(folder, 'cache'),
      HELM_REPOSITORY_CONFIG: join(folder, 'repositories.yaml'),
      HELM_REPOSITORY_CACHE: join(folder, 'indexes'),
      HELM_REGISTRY_CONFIG: join(folder, 'registry.json'),
    };
    this.context = {
      ...context,
      environment: options.environment ?? context.environment,
      helmEnv,
      warnings: this.warnings,
    };
  }

  /** The folder holds vars and credentials, so it is removed as soon as `use` ends. */
  static async open<T>(
    path: string,
    options: HelmfileOptions,
    context: RenderContext,
    use: (session: HelmfileSession) => Promise<T>,
  ): Promise<T> {
    const { env, scratch } = context;
    for (const tool of ['helmfile', 'helm']) requireTool(tool, env);
    const file = findHelmfile(path);
    const text = statSync(file).isDirectory() ? undefined : await readTextFile(file);
    const values = await resolveVars(options.vars, [file, path], context);
    return withTempFolder(scratch, 'helmfile', async (folder) => {
      const logins = env.HELM_REGISTRY_CONFIG || helmConfigPath(env, 'registry/config.json');
      if (existsSync(logins)) await copyFile(logins, join(folder, 'registry.json'));
      await installShim(folder);
      const session = new HelmfileSession(file, text, values, folder, options, context);
      const inputs = session.inputFiles();
      if (options.selectors?.some((selector) => /(^|,)namespace!?=/.test(selector))) session.#withdrawNamespace();
      if (usesSopsSecrets(inputs)) session.#mirror = await mirrorForSecrets(inputs, folder, env);
      return use(session);
    });
  }

  /** The local files that helmfile may read, in any environment. */
  inputFiles(): InputFile[] {
    this.#inputFiles ??= helmfileInputs(this.file, this.#extraValueFiles, this.context.env);
    return this.#inputFiles;
  }

  /** The helmfile's vars as YAML, and `NAME=value` for each environment variable that its files name. */
  variables(): string[] {
    const quoted = this.inputFiles().flatMap(({ text }) => text.match(/(?<=["`])\w+(?=\\?["`])/g) ?? []);
    const fromEnv = Object.entries(this.context.env).filter(([name]) => quoted.includes(name));
    return [toYaml(this.#values), ...fromEnv.map(([name, value]) => `${name}=${value}`)];
  }

  /** Runs a command on the helmfile. One without releases gives no output. */
  async run(args: string[], settings: ReleaseSettings = {}): Promise<HelmfileOutput> {
    const output = await this.#runOn(this.#amended, args, settings);
    // With selectors, it may be that no release matches. Only a run without them shows that the environment is missing.
    if (args[0]?.startsWith('--selector')) return output ?? { stdout: '', releases: [] };
    const { environment } = this.context;
    const noRelease = `The helmfile has no release in the environment ${environment || 'default'}.`;
    if (!output && this.#text === undefined) this.warnings.add(noRelease);
    if (output || !environment || this.#amended || !this.#text) return output ?? { stdout: '', releases: [] };

    // helmfile skips a file that declares only other environments. Go Tazuna renders it, so declare ours and retry.
    this.#amended = `${toYaml({ environments: { [environment]: {} } })}---\n${this.#text.replace(/^---\n/, '')}`;
    const undeclared = `The helmfile does not declare the environment ${environment}`;
    const second = await this.#runOn(this.#amended, args, settings).catch((cause: unknown) => {
      if (!(cause instanceof ToolFailure)) throw cause;
      throw new TazunaError('render', cause.message, { remedy: `${undeclared}. Add it under environments.`, cause });
    });
    if (second) this.warnings.add(`${undeclared}, so it was rendered without any environment's values.`);
    else this.warnings.add(noRelease);
    return second ?? { stdout: '', releases: [] };
  }

  /** Has helmfile evaluate the templates and `ref+` values in a values file, by giving it to a made-up release. */
  async evaluateValues(
    name: string,
    path: string,
    { cwd, onFailure }: EvaluateOptions = {},
  ): Promise<JsonMap[] | undefined> {
    const helmfile = toYaml({ releases: [{ name, chart: 'none/none', values: [path] }] });
    const output = await this.#runOn(helmfile, ['build', '--embed-values'], { cwd }).catch(onFailure);
    return output && mapsAt(mapsAt(parseYamlDocuments(output.stdout, path).find(Boolean), 'releases')[0], 'values');
  }

  /** Runs a command on `text` instead of the helmfile, if given. Returns undefined if there is no release. */
  async #runOn(text: string | undefined, args: string[], settings: RunSettings): Promise<HelmfileOutput | undefined> {
    try {
      return await this.#start(text, args, settings);
    } catch (error) {
      if (!(error instanceof ToolFailure)) throw error;
      if (NO_RELEASES.test(error.stderr)) return undefined;
      // Other failures are not blamed on encrypted files, since helmfile may well decrypt those.
      if (error.stderr.includes('ENC[AES')) throw blameEncryptedFiles(error, this.inputFiles());
      if (!this.#allowMissingVar(error.stderr) && !(OWN_NAMESPACE.test(error.stderr) && this.#withdrawNamespace()))
        throw error;
      return this.#runOn(text, args, settings);
    }
  }

  /** Stops passing `--namespace`, and returns whether it was passed. The charts get the preview's namespace anyway. */
  #withdrawNamespace(): boolean {
    if (!this.#namespace) return false;
    this.#namespace = undefined;
    const templates = this.inputFiles().filter(({ path }) => path === this.file || path.endsWith('.gotmpl'));
    if (templates.some(({ text }) => text.includes('.Namespace'))) this.warnings.add(USUAL_NAMESPACES);
    return true;
  }

  /** Sets a missing var to null and returns true: helmfile fails on a var that is not set, and Go Tazuna does not. */
  #allowMissingVar(stderr: string): boolean {
    const name = MISSING_VAR.exec(stderr)?.[1];
    const warning = `The helmfile reads the var ${name}, which is not set. Set it, or declare it in tazuna.hint.yaml.`;
    if (!name || this.warnings.has(warning) || !this.#text || OWN_VALUES.test(this.#text)) return false;
    const empty = name.split('.').reduceRight<JsonMap | null>((inner, key) => ({ [key]: inner }), null);
    this.#values = mergeValues([empty ?? {}, this.#values]);
    this.warnings.add(warning);
    return true;
  }

  async #start(text: string | undefined, args: string[], settings: RunSettings): Promise<HelmfileOutput> {
    const { context } = this;
    const { root = '', env: mirrorEnv } = this.#mirror ?? {};
    const file = root + this.file;
    const folder = this.#folder;
    // Each run has its own file, because one may start while another reads.
    const valuesPath = join(folder, `vars-${this.#runs++}.yaml`);
    await writeFile(valuesPath, toYaml(this.#values), { mode: 0o600 });
    const flags = [
      `--file=${text === undefined ? file : '-'}`,
      `--environment=${context.environment || 'default'}`,
      `--helm-binary=${join(folder, 'helm')}`,
      `--state-values-file=${valuesPath}`,
      ...(this.#namespace ? [`--namespace=${this.#namespace}`] : []),
      '--no-color',
      '--quiet',
    ];
    const renderer = new ReleaseRenderer(settings);
    const inputs = (): InputFile[] => [
      ...this.inputFiles(),
      { path: '', text: this.variables().join('\n'), holds: 'values' },
    ];
    const options = { cwd: root + (settings.cwd ?? dirname(this.file)), input: text, signal: context.signal };
    const run = (env: NodeJS.ProcessEnv): Promise<string> =>
      runRenderer(
        'helmfile',
        [...flags, ...args],
        { ...options, env: { ...context.helmEnv, ...mirrorEnv, ...env } },
        context,
        inputs,
      );
    const decrypt = async (path: string): Promise<string> => {
      const decrypted = await decryptForHelmfile(path, root, context);
      await this.onDecrypted?.(path.replace(root, ''), decrypted);
      return String(decrypted.bytes);
    };
    const handle = (call: HelmCall): Promise<string> =>
      call.args[0] === 'secrets' ? decrypt(call.args[2] ?? '') : renderer.handle(call, context);
    const stdout = await withRelay(requireTool('helm', context.env), handle, run).catch((error: unknown) => {
      throw withOriginalPaths(error, root);
    });
    return { stdout: root ? stdout.replaceAll(root, '') : stdout, releases: renderer.releases };
  }
}
