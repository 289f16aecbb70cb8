import { messageOf, TazunaError } from '../base/errors.ts';
import type { ContextGuard } from './project.ts';

const CONTEXT_REMEDY = 'Choose the intended context and environment, or change context_matches.';

/** Adds `.*` to the start of `pattern`, to its end, or to both. */
function widen(pattern: string, { start, end }: { start?: boolean; end?: boolean }): string {
  const core = pattern.includes('|') ? `(?:${pattern})` : pattern.replace(/^\^/, '').replace(/(?<!\\)\$$/, '');
  return `${start ? '.*' : ''}${core}${end ? '.*' : ''}`;
}

/** Why `pattern` is no Go regular expression; undefined when it is one. */
export async function patternFault(pattern: string): Promise<string | undefined> {
  const { RE2JS } = await import('re2js');
  try {
    RE2JS.compile(pattern);
    return undefined;
  } catch (thrown) {
    return messageOf(thrown).replace('error parsing regexp: ', '');
  }
}

/** If `pattern` seems meant to match part of a name, such as `^staging-`, returns a pattern that does. */
export function intendedPattern(pattern: string): string | undefined {
  const [opens, closes] = [pattern.startsWith('^'), pattern.endsWith('$')];
  const oneAnchor = opens !== closes && !/\||\.[*+]/.test(pattern);
  const start = pattern.startsWith('-') || (oneAnchor && closes && /^[\w/:]/.test(pattern));
  const end = pattern.endsWith('-') || (oneAnchor && opens && /(?<!\\)[\w/:]$/.test(pattern));
  return start || end ? widen(pattern, { start, end }) : undefined;
}

/** If `pattern` matches only part of the name, suggests the narrowest pattern that matches all of it. */
async function partialMatchAdvice(pattern: string, contextName: string): Promise<string[]> {
  const { RE2JS } = await import('re2js');
  if (!RE2JS.compile(pattern).matcher(contextName).find()) return [];
  for (const sides of [{ end: true }, { start: true }, { start: true, end: true }]) {
    const wider = widen(pattern, sides);
    if ((await patternFault(wider)) || !RE2JS.matches(wider, contextName)) continue;
    return [`"${pattern}" matches only a part of this name, and must match all of it: to allow it, write "${wider}".`];
  }
  return [];
}

/** Throws unless the patterns match the whole context name. The error lists those of `others` that would pass. */
export async function checkContext(guard: ContextGuard, contextName: string, others: string[] = []): Promise<void> {
  const { patterns, mode } = guard;
  if (patterns.length === 0) return;
  const { RE2JS } = await import('re2js');
  const failedBy = (name: string): string[] => patterns.filter((pattern) => !RE2JS.matches(pattern, name));
  const allows = (name: string): boolean => failedBy(name).length < (mode === 'or' ? patterns.length : 1);
  if (allows(contextName)) return;
  const failed = failedBy(contextName);
  const allowed = others.filter(allows);
  const choice = allowed.length > 0 ? [`Of the kubeconfig's contexts, it allows: ${allowed.join(', ')}.`] : [];
  const advice = await Promise.all(failed.map((pattern) => partialMatchAdvice(pattern, contextName)));
  const list = failed.map((pattern) => `"${pattern}"`).join(` ${mode} `);
  throw new TazunaError('context-guard', `context "${contextName}" is not allowed: it does not match ${list}`, {
    remedy: [CONTEXT_REMEDY, ...choice, ...advice.flat()].join(' '),
  });
}

/** `uid` is that of `kube-system`, or undefined when it could not be read. */
export function checkClusterUid({ clusterUids }: ContextGuard, uid: string | undefined): void {
  if (clusterUids.length === 0 || (uid !== undefined && clusterUids.includes(uid))) return;
  if (uid === undefined) {
    throw new TazunaError('context-guard', 'cluster_uid is set, but the UID of kube-system cannot be read', {
      remedy: 'Let this identity get the namespace kube-system.',
    });
  }
  throw new TazunaError('context-guard', `this cluster's UID is ${uid}, not ${clusterUids.join(' or ')}`, {
    remedy: 'Check where the context points. If the cluster was rebuilt, update cluster_uid.',
  });
}
