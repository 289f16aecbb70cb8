import { distance } from 'fastest-levenshtein';
import { nearest } from '../../base/nearest.ts';
import type { Findings } from './findings.ts';
import type { YamlEntry, YamlNode } from './yaml-tree.ts';

const GUARD_KEYS = ['context_matches', 'context_match_mode', 'cluster_uid'];

/** Keys such as `x-defaults` and `.common` only hold anchors or notes, and are never reported. */
export const EXTENSION_KEY = /^(x-|\.)/;

function letters(key: string): string {
  return key.toLowerCase().replace(/[^a-z]/g, '');
}

function guardKeyLike(key: string): string | undefined {
  const distanceTo = (guardKey: string): number => distance(letters(key), letters(guardKey));
  const [closest = ''] = GUARD_KEYS.toSorted((a, b) => distanceTo(a) - distanceTo(b));
  if (distanceTo(closest) <= (closest === 'cluster_uid' ? 2 : 3)) return closest;
  return /^(kube|allowed)?context(s|names?|patterns?|regexp?)?$/.test(letters(key)) ? 'context_matches' : undefined;
}

function containsGuardKey(node: YamlNode): boolean {
  if (node.kind === 'list') return node.items.some(containsGuardKey);
  if (node.kind === 'scalar') return false;
  return node.entries.some(({ key, value }) => GUARD_KEYS.includes(key.toLowerCase()) || containsGuardKey(value));
}

interface ValidKeys {
  known: string[];
  /** The known keys under which the unknown key would be valid. */
  parents: string[];
  /** Whether any other key is an error. */
  strict?: boolean;
}

/** Warns of an unknown key. It is an error if it looks like a cluster guard, which would silently be off. */
export function reportUnknownKey(entry: YamlEntry, keys: ValidKeys, findings: Findings, guarded: boolean): void {
  const { key, place, value } = entry;
  const { known, parents } = keys;
  if (EXTENSION_KEY.test(key)) return;
  const near = nearest(key, known);
  const guess = near ? `Did you mean "${near}"?` : `Remove it. Known here: ${known.join(', ') || 'no keys'}.`;
  const remedy = parents.length > 0 ? `Move it under ${parents.map((parent) => `"${parent}"`).join(' or ')}.` : guess;
  if (keys.strict) {
    findings.error(place, `unknown key "${key}"`, remedy);
    return;
  }
  const guardKey = guarded ? guardKeyLike(key) : undefined;
  if (guardKey && known.includes(guardKey)) {
    findings.error(place, `unknown key "${key}" would leave the cluster unguarded`, `Did you mean "${guardKey}"?`);
  } else if (guardKey && /match|cluster/i.test(key)) {
    // A plain "context" at this level is more likely a note than a guard, so it only gets the warning below.
    const advice = `Put "${guardKey}" directly under "spec", or under an entry of "spec.environments".`;
    findings.error(place, `"${key}" guards nothing at this level`, advice);
  } else if (entry.hasAnchor && !near) {
    return;
  } else if (guarded && !entry.hasAnchor && containsGuardKey(value)) {
    findings.error(place, `unknown key "${key}" hides the cluster guard inside it`, remedy);
  } else findings.warn(place, `unknown key "${key}" is ignored`, remedy);
}
