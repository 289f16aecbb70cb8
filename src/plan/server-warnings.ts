import type { Cluster, ServerWarning } from '../kube/cluster.ts';
import { type ObjectId, type ObjectRef, refId } from '../objects/object.ts';
import { type Change, isWrite } from './change.ts';

export interface ObjectWarning {
  object: ObjectRef;
  text: string;
}

/** Collects the server's warnings, so that each is shown once: with the object that is written, or else in the log. */
export class WarningCollector {
  /** The warnings of this cluster's requests are collected. */
  readonly cluster: Cluster;
  readonly #heard = new Map<ObjectId | undefined, ServerWarning[]>();
  readonly #taken = new Set<string>();

  constructor(cluster: Cluster) {
    this.cluster = cluster.withWarnings((warning) => {
      const id = warning.object && refId(warning.object);
      const known = this.#heard.get(id) ?? [];
      if (!known.some(({ text }) => text === warning.text)) this.#heard.set(id, [...known, warning]);
    });
  }

  /** The warnings about the objects that `changes` write. */
  take(changes: Change[]): ObjectWarning[] {
    const warnings = changes
      .filter(isWrite)
      .flatMap(({ id, ref }) => (this.#heard.get(id) ?? []).map(({ text }) => ({ object: ref, text })));
    for (const { text } of warnings) this.#taken.add(text);
    return warnings;
  }

  /** Logs the warnings whose text nobody has taken, such as those about unchanged objects. */
  logOthers(): void {
    for (const warning of [...this.#heard.values()].flat()) if (!this.#taken.has(warning.text)) warning.log();
  }
}
