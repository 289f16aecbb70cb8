import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { Api, type Loose } from './api.ts';
import { type AuditedRequest, auditedRequests, isWrite } from './audit.ts';
import { ADMINS_NAMESPACE, kubectl } from './control-plane.ts';
import { type FaultProxy, type FaultProxyOptions, startFaultProxy } from './fault-proxy.ts';
import { type KubeconfigOptions, kubeconfigText } from './kubeconfig.ts';
import { type Outcome, type Running, startProgram } from './program.ts';
import type { Testbed } from './testbed.ts';
import { GO_TUNING, NO_AWS_METADATA, pathWithTools, type RunOptions, toolPath } from './tools.ts';
import { runWarm } from './warm-runs.ts';

/** The variables that Node reads only when it starts. */
const READ_AT_START = /^(NODE_|SSL_|OPENSSL_|LC_|LANG$|TZ$)/;

/** YAML that both versions of the language read alike: `yes` and `0644` stay strings. */
function yamlOf(value: unknown): string {
  return stringify(value, { compat: 'yaml-1.1', aliasDuplicateObjects: false, lineWidth: 0 });
}

function documentsOf(objects: unknown[]): string {
  return objects.map(yamlOf).join('---\n');
}

/** One test's folder, namespaces and identity on a shared cluster. */
export class Sandbox {
  /** Prefix the names of cluster-scoped objects with it. */
  readonly id = `t${randomBytes(4).toString('hex')}`;
  /** Exists from the start. */
  readonly namespace = this.id;
  /** Does not exist until the engine makes it. */
  readonly stateNamespace = `${this.id}-state`;
  /** A cluster administrator that only this sandbox uses. */
  readonly user = `system:serviceaccount:${ADMINS_NAMESPACE}:${this.id}`;
  readonly testbed: Testbed;
  /** Acts as `admin`, so its requests are not among `requests()`. */
  readonly api: Api;
  readonly #root = realpathSync(mkdtempSync(join(tmpdir(), 'tazuna-test-')));
  /** The working directory of every command. */
  readonly dir = join(this.#root, 'work');
  readonly home = join(this.#root, 'home');
  /** The path of a kubeconfig for `user`, with context `testbed`. */
  readonly kubeconfig = join(this.home, 'kubeconfig');
  /** The token of `user`. */
  token = '';
  /** Whether `tazuna` and `succeed` may reuse the process of an earlier run. */
  reusesProcesses = false;
  readonly #disposed = new AbortController();
  readonly #started: Running[] = [];
  readonly #proxies: FaultProxy[] = [];
  readonly #auditLog: { file: string; start: number };

  private constructor(testbed: Testbed) {
    this.testbed = testbed;
    this.api = new Api(testbed, testbed.tokens.admin);
    this.#auditLog = { file: testbed.auditFile, start: statSync(testbed.auditFile).size };
  }

  static async create(testbed: Testbed): Promise<Sandbox> {
    const sandbox = new Sandbox(testbed);
    const { api, id, dir, home } = sandbox;
    for (const folder of [dir, join(home, 'tmp')]) mkdirSync(folder, { recursive: true });
    await api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: id } });
    // Pods are refused until the namespace has its default account, so do not wait for the controller.
    await api.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default', namespace: id } });
    sandbox.token = (await api.serviceAccount(ADMINS_NAMESPACE, id)).token;
    writeFileSync(sandbox.kubeconfig, kubeconfigText(testbed, { user: { token: sandbox.token } }), { mode: 0o600 });
    return sandbox;
  }

  /** A name that no other test uses, for another namespace or a cluster-scoped object. */
  unique(suffix: string): string {
    return `${this.id}-${suffix}`;
  }

  path(...parts: string[]): string {
    return join(this.dir, ...parts);
  }

  /** Writes text and bytes as they are, a list as YAML documents, and any other value as YAML. */
  write(files: Record<string, unknown>): void {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      const verbatim = typeof content === 'string' || content instanceof Uint8Array;
      writeFileSync(this.path(name), verbatim ? content : documentsOf(Array.isArray(content) ? content : [content]));
    }
  }

  /** Writes a kustomization that puts the objects in `namespace`, and returns its entry for `project`. */
  kustomization(name: string, objects: unknown[], entry: object = {}): Loose {
    this.write({
      [`${name}/kustomization.yaml`]: { namespace: this.namespace, resources: ['objects.yaml'] },
      [`${name}/objects.yaml`]: objects,
    });
    return { name, type: 'kustomize', path: name, ...entry };
  }

  /** Writes a chart whose templates are the given objects or texts, and returns its entry for `project`. */
  chart(name: string, templates: unknown[], entry: Loose = {}): Loose {
    const texts = templates.map((template) => (typeof template === 'string' ? `${template}\n` : yamlOf(template)));
    this.write({
      [`${name}/Chart.yaml`]: { apiVersion: 'v2', name, version: '1.0.0' },
      [`${name}/templates/objects.yaml`]: texts.join('---\n'),
    });
    return { name, type: 'helm', path: name, ...entry, helm: { namespace: this.namespace, ...entry.helm } };
  }

  /** Writes tazuna.yaml. The project is named `id` and keeps its state in `stateNamespace`, unless overridden. */
  project(spec: object, top: object = {}): void {
    const head = { apiVersion: 'tazuna.pepabo.com/v1', kind: 'Tazuna', metadata: { name: this.id } };
    this.write({ 'tazuna.yaml': { ...head, ...top, spec: { stateNamespace: this.stateNamespace, ...spec } } });
  }

  /** Writes another kubeconfig, by default for `user`, and returns its path. */
  writeKubeconfig(options: Partial<KubeconfigOptions> = {}): string {
    const file = join(this.home, `kubeconfig-${randomBytes(4).toString('hex')}`);
    writeFileSync(file, kubeconfigText(this.testbed, { user: { token: this.token }, ...options }), { mode: 0o600 });
    return file;
  }

  /** Starts a fault proxy that ends with the sandbox. Its `kubeconfig` leads `user` through it. */
  async faultProxy(options?: FaultProxyOptions): Promise<FaultProxy & { kubeconfig: string }> {
    const proxy = await startFaultProxy(this.testbed, options);
    this.#proxies.push(proxy);
    return { ...proxy, kubeconfig: this.writeKubeconfig({ server: proxy.url }) };
  }

  /** The whole environment of a command. Nothing else is inherited. */
  get env(): NodeJS.ProcessEnv {
    const own = { HOME: this.home, TMPDIR: join(this.home, 'tmp'), KUBECONFIG: this.kubeconfig };
    return { PATH: pathWithTools(), ...this.testbed.nodeEnv, ...GO_TUNING, ...NO_AWS_METADATA, ...own };
  }

  /** Starts any program in the sandbox. `env` is laid over the sandbox's; `undefined` unsets a variable. */
  start(program: string, args: string[], { cwd = this.dir, env, input }: RunOptions = {}): Running {
    const running = startProgram(program, args, { cwd, env: { ...this.env, ...env }, input });
    this.#started.push(running);
    return running;
  }

  get #bundle(): string {
    return join(this.testbed.actionFolder, 'dist', 'tazuna.js');
  }

  /** Starts the bundled engine on Node 24, in a new process. */
  spawn(args: string[], options?: RunOptions): Running {
    return this.start(toolPath('node', 'node24'), [this.#bundle, ...args], options);
  }

  tazuna(args: string[], options: RunOptions = {}): Promise<Outcome> {
    const { cwd = this.dir, env = {}, input } = options;
    const needsNewProcess = input !== undefined || Object.keys(env).some((name) => READ_AT_START.test(name));
    if (needsNewProcess || !this.reusesProcesses) return this.spawn(args, options).done;
    return runWarm(this.#bundle, { args, cwd, env: { ...this.env, ...env }, signal: this.#disposed.signal });
  }

  /** Like `tazuna`, but rejects with the output unless it exits with 0. */
  async succeed(args: string[], options?: RunOptions): Promise<Outcome> {
    const outcome = await this.tazuna(args, options);
    if (outcome.code !== 0) throw new Error(`tazuna ${args.join(' ')} exited with ${outcome.code}:\n${outcome.output}`);
    return outcome;
  }

  /** The real kubectl, as `admin`, in `namespace`. */
  kubectl(args: string[], input?: string): Promise<string> {
    return kubectl(this.testbed, [`--namespace=${this.namespace}`, ...args], input);
  }

  /** The object with `namespace` filled in, unless it names one. */
  placed(object: Loose): Loose {
    return { ...object, metadata: { namespace: this.namespace, ...object.metadata } };
  }

  /** The live counterpart of an object, or undefined. */
  live(object: Loose): Promise<Loose> {
    return this.api.get(this.placed(object));
  }

  /** Every request that `user` has made, oldest first, from the API server's audit log. */
  requests(user = this.user): Promise<AuditedRequest[]> {
    return auditedRequests(this.api, this.#auditLog, user);
  }

  /** Those of `requests` that tried to change something. */
  async writes(user = this.user): Promise<AuditedRequest[]> {
    return (await this.requests(user)).filter(isWrite);
  }

  /** Objects stay in the cluster: deleting namespaces would cost more than the tests do. */
  async dispose(): Promise<void> {
    this.#disposed.abort();
    for (const { child } of this.#started) child.kill('SIGKILL');
    await Promise.all(this.#proxies.map((proxy) => proxy.close()));
    this.api.close();
    rmSync(this.#root, { recursive: true, force: true, maxRetries: 3 });
  }
}
