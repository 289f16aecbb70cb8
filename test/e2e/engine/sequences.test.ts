// Holds the engine to its invariants through seeded histories. TAZUNA_SOAK=1 runs more, and longer ones.
import { expect } from 'vitest';
import type { Loose } from '../../support/api.ts';
import { test } from '../../support/e2e.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { storedRecords } from '../faults/stored-state.ts';
import { History, type Item, objectOf, POLICY } from './history.ts';
import { changesIn, plan, SYNC } from './plans.ts';

const SOAK = process.env.TAZUNA_SOAK === '1';
// In few steps, history 7 has a move, a failure, rollbacks, a filtered run and a kept object.
const SEEDS = SOAK ? Array.from({ length: 50 }, (_, index) => index + 1) : [7];
const ROUNDS = SOAK ? 12 : 5;

type Objects = Map<string, Loose>;

function changesBetween(before: Objects, after: Objects): string[] {
  return [...new Set([...before.keys(), ...after.keys()])].sort().flatMap((name) => {
    const [was, is] = [before.get(name)?.metadata, after.get(name)?.metadata];
    if (was?.resourceVersion === is?.resourceVersion) return [];
    if (!was || !is) return `${is ? 'create' : 'delete'} ${name}`;
    return `${was.uid === is.uid ? 'update' : 'recreate'} ${name}`;
  });
}

function contentOf(object: Loose): unknown {
  return object && { name: object.metadata.name, data: object.data, policy: object.metadata.annotations?.[POLICY] };
}

class Model {
  readonly history: History;
  readonly #sandbox: Sandbox;
  #live: Objects = new Map();
  /** What each revision was asked to deploy, by manifest and number. */
  readonly #revisions = new Map<string, Item[]>();
  /** The manifests that were rolled back since they last deployed, with the source that this undid. */
  readonly #undone = new Map<string, Item[] | undefined>();
  /** Objects that may outlive the source: they were marked to be kept, or a stranger made them. */
  readonly #mayStay = new Set(['stranger']);
  #records: Loose[] = [];

  constructor(sandbox: Sandbox, seed: number) {
    this.#sandbox = sandbox;
    this.history = new History(seed);
  }

  async #read(): Promise<Objects> {
    const { api, namespace } = this.#sandbox;
    const list = (kind: string) => api.list({ apiVersion: 'v1', kind, namespace }, { labelSelector: 'watched=yes' });
    const objects = [...(await list('ConfigMap')), ...(await list('Secret'))];
    this.#live = new Map(objects.map((object) => [object.metadata.name, object]));
    return this.#live;
  }

  /** Edits or deletes an object in the cluster, or puts a stranger's in the place of one that the source has dropped. */
  async meddle(): Promise<void> {
    const { history } = this;
    const { api } = this.#sandbox;
    const name = history.pick([...this.#live.keys()].filter((each) => !history.taken.has(each)));
    if (!name) return;
    const object = this.#sandbox.placed(objectOf({ name, version: 0 }));
    const kind = history.renders(name) ? history.pick(['edit', 'delete']) : 'replace';
    history.log.push(`someone ${kind}s ${name}`);
    await (kind === 'edit' ? api.patch(object, { data: object.data }) : api.delete(object));
    if (kind !== 'replace') return;
    await api.create(object);
    history.taken.add(name);
    this.#mayStay.add(name);
  }

  /** Runs a command that writes. `announced` is its plan, and the write of `victim` is refused. */
  async #run(args: string[], { announced, victim, target }: { announced?: Loose; victim?: string; target?: Item[] }) {
    const { history } = this;
    history.log.push(`${args.join(' ')}${victim ? `, which may not write ${victim}` : ''}`);
    const before = await this.#read();
    const proxy = await this.#sandbox.faultProxy();
    const refusal = proxy.add({
      match: ({ write, path }) => write && path.endsWith(`/${victim}`),
      fault: { status: 403 },
    });
    const env = { KUBECONFIG: proxy.kubeconfig, TAZUNA_DESTROY_EXECUTABLE: 'true' };
    const { code, output, json } = await this.#sandbox.tazuna([...args, '--allow-destructive'], { env });
    const changes = changesBetween(before, await this.#read());
    history.log.push(`  exit ${code}: ${changes.join(', ')}`);
    expect(code, output).toBe(refusal.hits > 0 ? 1 : 0);

    const planned = changesIn(announced ?? json.plan).map(({ action, name }) => `${action} ${name}`);
    if (code === 0) expect(changes.toSorted(), 'what it did is what it planned').toEqual(planned.sort());
    else expect(planned, 'what it did is part of its plan').toEqual(expect.arrayContaining(changes));
    for (const [action, name = ''] of changes.map((change) => change.split(' '))) {
      expect(history.taken, "a stranger's object is left alone").not.toContain(name);
      if (action === 'create' || action === 'update') continue;
      expect(before.get(name).metadata.annotations?.[POLICY], `${name} was kept`).toBeUndefined();
      const wanted = (target ?? history.items).map((item) => item.name);
      expect(wanted, 'an object that is rendered keeps its UID').not.toContain(name);
    }
    await this.#readRevisions(target);
    return code === 0;
  }

  /** Notes what each new revision holds. `target` is what a rollback restored. */
  async #readRevisions(target?: Item[]): Promise<void> {
    this.#records = await storedRecords(this.#sandbox);
    for (const { name, revisions } of this.#records) {
      const key = `${name} ${revisions.at(-1).number}`;
      if (this.#revisions.has(key)) continue;
      this.#revisions.set(key, target ?? this.history.itemsOf(name));
      const deployed = revisions.findLast(({ type }: Loose) => type !== 'rollback');
      if (target) this.#undone.set(name, this.#revisions.get(`${name} ${deployed?.number}`));
      else this.#undone.delete(name);
    }
  }

  #expectLive(items: Item[]): void {
    const live = items.map(({ name }) => contentOf(this.#live.get(name)));
    expect(live, 'the cluster has what was deployed').toEqual(items.map(objectOf).map(contentOf));
  }

  #expectNothingBut(items: Item[]): void {
    const strays = [...this.#live.keys()].filter((name) => !items.some((item) => item.name === name));
    expect(
      strays.filter((name) => !this.#mayStay.has(name)),
      'nothing is stranded',
    ).toEqual([]);
  }

  async #expectReleases(names: string[]): Promise<void> {
    const { api, namespace } = this.#sandbox;
    const secrets = await api.list({ apiVersion: 'v1', kind: 'Secret', namespace }, { labelSelector: 'owner=helm' });
    expect(new Set(secrets.map(({ metadata }) => metadata.labels.name)), "Helm's releases").toEqual(new Set(names));
  }

  async #expectNoDrift(deployed: string[]): Promise<void> {
    const { manifests } = (await this.#sandbox.succeed(['state', 'drift', '--output', 'json'])).json;
    const drifted = manifests.filter(({ name, objects }: Loose) => objects.length > 0 && deployed.includes(name));
    expect(drifted, 'there is no drift').toEqual([]);
  }

  async apply({ filtered = false, failing = false } = {}): Promise<void> {
    const { history } = this;
    history.write(this.#sandbox);
    for (const { name, keep } of history.items) if (keep) this.#mayStay.add(name);
    const filter = filtered ? ['--only', history.pick(history.manifests)?.name ?? ''] : [];
    const announced = await plan(this.#sandbox, ...filter);
    const named = (...statuses: string[]): string[] =>
      announced.manifests.filter(({ status }: Loose) => statuses.includes(status)).map(({ name }: Loose) => name);
    const held = named('held');
    const byName = (items?: Item[]) => items && Object.fromEntries(items.map((item) => [item.name, objectOf(item)]));
    for (const name of held) {
      expect(byName(this.#undone.get(name)), 'only what was undone is held').toEqual(byName(history.itemsOf(name)));
    }

    const victim = failing ? history.pick(changesIn(announced))?.name : undefined;
    if (!(await this.#run(['apply', ...SYNC, ...filter], { announced, victim }))) return;
    const deployed = named('deploy', 'unchanged');
    this.#expectLive(deployed.flatMap((name) => history.itemsOf(name)));
    await this.#expectNoDrift(deployed);
    if (filtered) return;

    const ofHeld = [...this.#revisions].filter(([key]) => held.includes(key.split(' ')[0] ?? ''));
    this.#expectNothingBut([...history.items, ...ofHeld.flatMap(([, items]) => items)]);
    if (held.length === 0) await this.#expectReleases(history.manifests.flatMap(({ release }) => release ?? []));
    expect((await plan(this.#sandbox)).hasChanges, 'the next plan is empty').toBe(false);
  }

  async rollback({ failing = false } = {}): Promise<void> {
    const { history } = this;
    const choices = this.#records.flatMap(({ name, revisions }) =>
      revisions
        .slice(0, -1)
        .flatMap(({ number, status }: Loose) => (status === 'succeeded' ? `${name} ${number}` : [])),
    );
    const choice = history.pick(choices.sort());
    const target = this.#revisions.get(choice);
    if (!target) return this.apply({ failing });
    // A rollback takes over what its revision lists, as an apply would.
    for (const { name } of target) history.taken.delete(name);
    const victim = failing ? history.pick(target)?.name : undefined;
    if (await this.#run(['rollback', ...choice.split(' '), '--output', 'json'], { victim, target })) {
      const others = this.#records.filter(({ name }) => name !== choice.split(' ')[0]);
      const elsewhere = others.flatMap(({ inventory }) => inventory.map(({ name }: Loose) => name));
      this.#expectLive(target.filter(({ name }) => !elsewhere.includes(name)));
    }
  }

  async destroy(): Promise<void> {
    const args = ['destroy', '--force', '--output', 'json'];
    const victim = this.history.pick([undefined, this.history.pick([...this.#live.keys()])]);
    if (!(await this.#run(args, { victim, target: [] }))) await this.#run(args, { target: [] });
    this.#expectNothingBut([]);
    expect(this.#records, 'no state is left').toEqual([]);
    await this.#expectReleases([]);
  }
}

const RUNS: ((model: Model) => Promise<void>)[] = [
  (model) => model.apply(),
  (model) => model.apply(),
  (model) => model.apply({ filtered: true }),
  (model) => model.apply({ filtered: true }),
  (model) => model.apply({ failing: true }),
  (model) => model.apply({ failing: true }),
  (model) => model.rollback(),
  (model) => model.rollback(),
  (model) => model.rollback({ failing: true }),
];

test.concurrent.for(SEEDS)('history %i keeps the invariants', async (seed, { sandbox }) => {
  const model = new Model(sandbox, seed);
  const { history } = model;
  await sandbox.api.create(sandbox.placed(objectOf({ name: 'stranger', version: 0 })));
  history.taken.add('stranger');
  try {
    await model.apply({ failing: seed % 5 === 0 });
    for (let round = 1; round < ROUNDS; round++) {
      for (let edits = history.pick([0, 1, 2, 3]) ?? 0; edits > 0; edits--) history.edit();
      if (history.pick([true, false, false])) await model.meddle();
      await history.pick(RUNS)?.(model);
    }
    if (seed % 2 === 1) await model.apply();
    await model.destroy();
  } catch (error) {
    if (error instanceof Error) error.message += `\n\nThe history:\n${history.log.join('\n')}`;
    throw error;
  }
});
