// An installation on paper: each merge's targets become the next one's live objects.
import { expect } from 'vitest';
import { parse } from 'yaml';
import type { UpgradePolicy } from '../../src/contract/upgrade-policy.ts';
import { objectId } from '../../src/objects/object.ts';
import { advanceBaseline } from '../../src/upgrade/baseline.ts';
import { mergeUpgrade, type Upgrade, type UpgradeInput } from '../../src/upgrade/merge.ts';
import type { Loose } from '../support/api.ts';
import { deployment, type WorkloadOptions } from '../support/objects.ts';

export type Options = Partial<UpgradePolicy> &
  Partial<Pick<UpgradeInput, 'previous' | 'storageClasses' | 'absentClaims'>>;

export function policyOf(options: Partial<UpgradePolicy> = {}): UpgradePolicy {
  return { governanceMode: 'kubernetes-native', components: {}, rules: {}, accept: [], ...options };
}

export function marks(entries: Record<string, string>): { annotations: Record<string, string> } {
  const prefixed = Object.entries(entries).map(([key, value]) => [`tazuna.pepabo.com/${key}`, value]);
  return { annotations: Object.fromEntries(prefixed) };
}

export function env(variables: Record<string, string>): Loose[] {
  return Object.entries(variables).map(([name, value]) => ({ name, value }));
}

/** A Deployment whose main container has the given fields. `sidecars` and `podSpec` go beside it. */
export function workload(
  name: string,
  main: object = {},
  options: WorkloadOptions & { sidecars?: object[] } = {},
): Loose {
  const { sidecars = [], podSpec, ...rest } = options;
  const containers = [{ name, image: `${name}:1`, ...main }, ...sidecars];
  return deployment(name, { ...rest, podSpec: { containers, ...podSpec } });
}

export const podOf = (object: Loose): Loose => object.spec.template.spec;
export const mainOf = (object: Loose): Loose => podOf(object).containers[0];

/** As `row verb Kind/name item`. */
export function heldIn({ held }: Upgrade): string[] {
  return held
    .map(({ row, verb, object, item }) => `${row} ${verb} ${object.kind}/${object.name} ${item}`.trim())
    .sort();
}

export function warningsIn({ notes }: Upgrade): string[] {
  return notes.filter(({ note }) => note.severity === 'warning').map(({ note }) => note.message);
}

/** The `accept` entries that the held changes offer. */
export function offered({ held }: Upgrade): Loose[] {
  return held.flatMap(({ accept }) => (accept ? parse(accept).accept : []));
}

export class Site {
  live = new Map<string, Loose>();
  baseline: UpgradeInput['baseline'];

  constructor(source?: Loose[], options?: Options) {
    if (source) this.upgrade(source, options);
  }

  /** `Kind/name`. Editing the result is an operator's edit. */
  get(name: string): Loose {
    return [...this.live.values()].find((object) => `${object.kind}/${object.metadata.name}` === name);
  }

  main(name: string): Loose {
    return mainOf(this.get(`Deployment/${name}`));
  }

  pod(name: string): Loose {
    return podOf(this.get(`Deployment/${name}`));
  }

  variables(name: string): Record<string, Loose> {
    return Object.fromEntries((this.main(name).env ?? []).map((entry) => [entry.name, entry.value ?? entry.valueFrom]));
  }

  put(...objects: Loose[]): void {
    for (const object of objects) this.live.set(objectId(object), structuredClone(object));
  }

  plan(source: Loose[], { previous = [], storageClasses, absentClaims, ...policy }: Options = {}): Upgrade {
    const { live, baseline } = this;
    const input = {
      policy: policyOf(policy),
      manager: 'tazuna',
      source,
      live,
      baseline,
      previous,
      storageClasses,
      absentClaims,
    };
    const untouched = structuredClone(input);
    const result = mergeUpgrade(input);
    expect(input, 'the merge must not edit its input').toEqual(untouched);
    return result;
  }

  /** Applies and prunes, and checks that doing so again would change nothing. */
  upgrade(source: Loose[], options?: Options): Upgrade {
    const result = this.plan(source, options);
    const kept = new Set([...result.retained, ...source.map(objectId)]);
    this.live = new Map([...this.live].filter(([id]) => kept.has(id)));
    this.put(...result.objects.map(({ target }) => target));
    this.baseline = result.baseline;

    const again = this.plan(source, options);
    expect(again.objects.map(({ target }) => target)).toEqual(
      again.objects.map(({ target }) => this.live.get(objectId(target))),
    );
    expect(again.objects.filter(({ write }) => write !== 'none')).toEqual([]);
    expect(again.retained.toSorted()).toEqual(result.retained.toSorted());
    expect(advanceBaseline(this.baseline, again.baseline, new Set())).toEqual(this.baseline);
    return result;
  }
}
