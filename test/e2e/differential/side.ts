// Takes a history's steps with one runner, and reads from the cluster what each of them did.
import type { Loose } from '../../support/api.ts';
import { type AuditedRequest, isWrite } from '../../support/audit.ts';
import { eventually } from '../../support/eventually.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { SIDE } from './chart.ts';
import type { History, Step } from './history.ts';
import { HOOK_PREFIX } from './hooks.ts';
import { forSandbox, type Runner } from './runner.ts';

export interface Observation {
  succeeded: boolean;
  /** What the tool printed. It is shown on a failure, and not compared. */
  output: string;
  /** After a step that succeeded, the revisions that Helm's records call deployed. */
  deployed: string[];
  /** By `Kind/name`. `recreated` is true for an object that had another UID after the previous step. */
  objects: Record<string, Loose>;
  /** Each creation and deletion of a hook, with `write objects` and `delete objects` for the ordinary objects between them. */
  order: string[];
}

const CRD = 'CustomResourceDefinition';

export function keyOf({ kind, metadata }: Loose): string {
  return `${kind}/${metadata.name}`;
}

/** Leaves out what the server and its controllers make up, which differs between any two objects. */
function contentOf({ metadata, status, ...body }: Loose): Loose {
  const { 'deployment.kubernetes.io/revision': _, ...annotations } = metadata.annotations ?? {};
  if (body.kind === 'Job' || body.kind === 'Pod') body.spec = (body.spec.template ?? body).spec.containers[0].image;
  return { labels: body.kind === 'Job' ? {} : { ...metadata.labels }, annotations, ...body };
}

export class Side {
  readonly #sandbox: Sandbox;
  readonly #runner: Runner;
  readonly #history: History;
  /** Every object of every version of the chart. */
  readonly #known: Loose[];
  #uids = new Map<string, string>();
  #version?: string;
  #requestsSeen = 0;

  constructor(sandbox: Sandbox, runner: Runner, history: History) {
    this.#sandbox = sandbox;
    this.#runner = runner;
    this.#history = history;
    const objects = history.steps.flatMap(({ chart }) => [...chart.crds, ...chart.templates]);
    this.#known = forSandbox(sandbox, [...new Map(objects.map((each) => [keyOf(each), each])).values()]);
  }

  async take(step: Step): Promise<Observation> {
    const { code, output } = await this.#runner(this.#sandbox, step, this.#history);
    const [objects, writes, deployed] = await Promise.all([this.#objects(), this.#order(), this.#deployed()]);
    // A rollback may find the ordinary objects as it wants them. Helm then sends writes that change nothing.
    const version = objects['ConfigMap/release']?.data.version;
    const order = writes.filter((event) => event !== 'write objects' || version !== this.#version);
    this.#version = version;
    const seen = JSON.stringify({
      succeeded: code === 0,
      output,
      deployed: code === 0 ? deployed : [],
      objects,
      order,
    });
    return JSON.parse(seen.replaceAll(this.#sandbox.namespace, SIDE));
  }

  /** Each CRD slows the API server and every client, so they do not stay like other objects. */
  async deleteCrds(): Promise<void> {
    await Promise.all(this.#known.filter(({ kind }) => kind === CRD).map((crd) => this.#sandbox.api.delete(crd)));
  }

  async #objects(): Promise<Observation['objects']> {
    const live = await eventually('deletions to finish', async () => {
      const found = (await Promise.all(this.#known.map((each) => this.#sandbox.live(each)))).filter(Boolean);
      return found.every(({ metadata }) => !metadata.deletionTimestamp) && found;
    });
    const before = this.#uids;
    this.#uids = new Map(live.map((each) => [keyOf(each), each.metadata.uid]));
    const recreated = (key: string) => before.has(key) && before.get(key) !== this.#uids.get(key);
    return Object.fromEntries(
      live.map((each) => [keyOf(each), { ...contentOf(each), recreated: recreated(keyOf(each)) }]),
    );
  }

  async #deployed(): Promise<string[]> {
    const { api, namespace } = this.#sandbox;
    const records = await api.list(
      { apiVersion: 'v1', kind: 'Secret', namespace },
      { labelSelector: 'owner=helm,status=deployed' },
    );
    return records.map(({ metadata }) => metadata.labels.version);
  }

  async #order(): Promise<string[]> {
    const requests = await this.#sandbox.requests();
    const recent = requests.slice(this.#requestsSeen);
    this.#requestsSeen = requests.length;
    return recent
      .filter((request) => isWrite(request) && (request.status ?? 0) < 300)
      .flatMap((write) => this.#eventOf(write));
  }

  #eventOf({ verb, resource, name = '', namespace, status }: AuditedRequest): string[] {
    const action = verb === 'delete' ? 'delete' : 'write';
    if (name.startsWith(HOOK_PREFIX)) {
      // Applying over a hook that exists starts nothing, and the engine leaves it out when nothing would change.
      return action === 'delete' || status === 201 ? [`${action} ${resource}/${name}`] : [];
    }
    const isOrdinary = namespace === this.#sandbox.namespace && !name.startsWith('sh.helm.release.');
    // A write of `replaced` may be the hook's or the ordinary object's, so only its result is compared.
    return isOrdinary && name !== 'replaced' ? [`${action} objects`] : [];
  }
}
