// A project's source, and the seeded changes that people make to it.
import { createHash } from 'node:crypto';
import type { Loose } from '../../support/api.ts';
import { configMap, secret } from '../../support/objects.ts';
import type { Sandbox } from '../../support/sandbox.ts';

export const POLICY = 'helm.sh/resource-policy';
const LABELS = { watched: 'yes' };
const EDITS = ['add', 'change', 'change', 'drop', 'move', 'move', 'keep', 'retype', 'rename', 'split or drop'] as const;
const NAMES = ['map-a', 'map-b', 'map-c', 'map-d', 'map-e', 'secret-a', 'secret-b', 'secret-c'];

export interface Item {
  name: string;
  manifest: string;
  version: number;
  keep?: boolean;
}

/** A manifest with a `release` is a chart. */
interface Manifest {
  name: string;
  release?: string;
}

/** Odd versions have a second key, so that changes also remove fields. */
export function objectOf({ name, version, keep }: Omit<Item, 'manifest'>): Loose {
  const data = { value: `version ${version}`, ...(version % 2 === 1 && { odd: 'odd version' }) };
  const meta = { labels: LABELS, ...(keep && { annotations: { [POLICY]: 'keep' } }) };
  return (name.startsWith('secret') ? secret : configMap)(name, data, meta);
}

export class History {
  /** What has happened so far, for the message of a failure. */
  readonly log: string[] = [];
  /** Names that the source must not use. */
  readonly taken = new Set<string>();
  manifests: Manifest[] = [{ name: 'app' }, { name: 'chart', release: 'chart' }];
  items: Item[] = [];
  readonly #seed: number;
  #draws = 0;

  constructor(seed: number) {
    this.#seed = seed;
    for (const { name } of [...this.manifests, ...this.manifests]) this.#add(name);
  }

  pick<T>(choices: readonly T[]): T | undefined {
    const draw = createHash('sha256')
      .update(`${this.#seed} ${this.#draws++}`)
      .digest()
      .readUInt32BE();
    return choices[draw % choices.length];
  }

  itemsOf(manifest: string): Item[] {
    return this.items.filter((item) => item.manifest === manifest).map((item) => ({ ...item }));
  }

  renders(name: string): boolean {
    return this.items.some((item) => item.name === name);
  }

  #add(manifest: string): void {
    const name = this.pick(NAMES.filter((each) => !this.renders(each) && !this.taken.has(each)));
    if (name) this.items.push({ name, manifest, version: this.#draws });
  }

  edit(): void {
    const [item, manifest] = [this.pick(this.items), this.pick(this.manifests)];
    if (!manifest) return;
    const name = `m${this.#draws}`;
    const kind = this.pick(EDITS);
    if (!item || kind === 'add') this.#add(manifest.name);
    else if (kind === 'change') item.version = this.#draws;
    else if (kind === 'drop') this.items = this.items.filter((each) => each !== item);
    else if (kind === 'move') item.manifest = manifest.name;
    else if (kind === 'keep') item.keep = !item.keep;
    else if (kind === 'retype') manifest.release = manifest.release ? undefined : name;
    else if (kind === 'rename') this.#rename(manifest, name);
    else this.#splitOrDrop(manifest, item, name);
  }

  #rename(manifest: Manifest, name: string): void {
    for (const item of this.items) if (item.manifest === manifest.name) item.manifest = name;
    Object.assign(manifest, { name, release: this.pick([manifest.release, manifest.release, name, undefined]) });
  }

  /** Moves `item` to a new manifest called `name` or, when there are three already, drops `manifest`. */
  #splitOrDrop(manifest: Manifest, item: Item, name: string): void {
    if (this.manifests.length < 3) {
      this.manifests.splice(this.pick([0, 1, 2]) ?? 0, 0, { name, release: this.pick([name, undefined]) });
      item.manifest = name;
    } else {
      this.manifests = this.manifests.filter((each) => each !== manifest);
      this.items = this.items.filter((each) => each.manifest !== manifest.name);
    }
  }

  write(sandbox: Sandbox): void {
    const manifests = this.manifests.map(({ name, release }) => {
      const items = this.itemsOf(name);
      const listed = items.map((item) => `${item.name}@${item.version}${item.keep ? ' (keep)' : ''}`);
      this.log.push(`  ${name}${release ? ` (release ${release})` : ''}: ${listed.join(', ')}`);
      const objects = items.map(objectOf);
      if (!release) return sandbox.kustomization(name, objects);
      return sandbox.chart(name, objects, { helm: { releaseName: release } });
    });
    sandbox.project({ manifests });
  }
}
