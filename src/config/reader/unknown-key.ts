import { distance } from 'fastest-levenshtein';
import { nearest } from '../../base/nearest.ts';
import type { Findings } from './findings.ts';
import type { YamlEntry, YamlNode } from './yaml-tree.ts';

const GUARD_KEYS = ['context_matches', 'context_match_mode', 'cluster_uid'];

/** By convention such keys only hold anchors or notes. */
export const EXTENSION_KEY = /^(x-|\.)/;

function letters(key: string): string {
  return key.toLowerCase().replace(/[^a-z]/g, '');
}

function guardKeyLike(key: string): string | undefined {
  const apart = (guardKey: string): number => distance(letters(key), letters(guardKey));
  const [closest = ''] = GUARD_KEYS.toSorted((a, b) => apart(a) - apart(b));
  if (apart(closest) <= (closest === 'cluster_uid' ? 2 : 3)) return closest;
  return /^(kube|allowed)?context(s|names?|patterns?|regexp?)?$/.test(letters(key)) ? 'context_matches' : undefined;
}

function holdsGuardKey(node: YamlNode): boolean {
  if (node.kind === 'list') return node.items.some(holdsGuardKey);
  if (node.kind === 'scalar') return false;
  return node.entries.some(({ key, value }) => GUARD_KEYS.includes(key.toLowerCase()) || holdsGuardKey(value));
}

interface KeysHere {
  known: string[];
  /** Those of them under which the unknown key would be read. */
  homes: string[];
}

/** An unknown key is a warning, unless ignoring it would switch off a guard that its author believes in. */
export function reportUnknownKey(entry: YamlEntry, keys: KeysHere, findings: Findings, guarded: boolean): void {
  const { key, place, value } = entry;
  const { known, homes } = keys;
  if (EXTENSION_KEY.test(key)) return;
  const near = nearest(key, known);
  const guess = near ? `Did you mean "${near}"?` : `Remove it. Known here: ${known.join(', ') || 'no keys'}.`;
  const remedy = homes.length > 0 ? `Move it under ${homes.map((home) => `"${home}"`).join(' or ')}.` : guess;
  const guardKey = guarded ? guardKeyLike(key) : undefined;
  // A bare "context" elsewhere is more likely a note than a guard.
  if (guardKey && known.includes(guardKey)) {
    findings.error(place, `unknown key "${key}" would leave the cluster unguarded`, `Did you mean "${guardKey}"?`);
  } else if (guardKey && /match|cluster/i.test(key)) {
    const advice = `Put "${guardKey}" directly under "spec", or under an entry of "spec.environments".`;
    findings.error(place, `"${key}" guards nothing at this level`, advice);
  } else if (entry.anchors && !near) {
    return;
  } else if (guarded && !entry.anchors && holdsGuardKey(value)) {
    findings.error(place, `unknown key "${key}" hides the cluster guard inside it`, remedy);
  } else findings.warn(place, `unknown key "${key}" is ignored`, remedy);
}
