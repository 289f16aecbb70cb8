// Generates hooks, with their annotations in the spellings that Helm accepts.
import type { Loose } from '../../support/api.ts';
import { configMap, job, object, pod } from '../../support/objects.ts';
import type { ChartOptions } from './chart.ts';
import type { Random } from './random.ts';

/** The names of hooks start with it, which tells them from ordinary objects in the audit log. */
export const HOOK_PREFIX = 'hook-';

// Helm compares names byte by byte, so 10 goes before 9, and a hyphen before a dot.
const NAMES = ['a', 'a-b', 'a.b', 'ab', '9', '10'];
// Helm reads those from the empty one on as 0.
const WEIGHTS = [undefined, undefined, '0', '-1', '1', '+1', '2', '10', '010', '', '0.5', ' 3', '1e1', 'first'];
const EVENTS_THAT_NEVER_RUN = ['test', 'test-success', 'crd-install', 'pre-install,', 'pre-upgrade,unknown'];

function spell(random: Random, words: string[]): string {
  const capitalized = (word: string) => word.replace(/\b\w/g, (letter) => letter.toUpperCase());
  const spelled = words.map((word) => random.pick([word, word, word, word.toUpperCase(), capitalized(word)]));
  return random.shuffle(spelled).join(random.pick([',', ',', ', ', ' , ']));
}

/** `mustReplace` always gives `before-hook-creation`, for a hook that Helm would not create anew without it. */
function deletePolicy(random: Random, mustReplace: boolean): string | undefined {
  if (random.chance(0.3)) return undefined;
  const policies = random.some(['hook-succeeded', 'hook-failed'], 0.5);
  if (mustReplace || random.chance(0.5)) policies.push('before-hook-creation');
  return spell(random, [...policies, ...random.some(['', 'unknown'], 0.1)]);
}

export function hookAnnotations(random: Random, events: string[], mustReplace: boolean): Record<string, string> {
  const [weight, policy] = [random.pick(WEIGHTS), deletePolicy(random, mustReplace)];
  return {
    'helm.sh/hook': spell(random, events),
    ...(weight !== undefined && { 'helm.sh/hook-weight': weight }),
    ...(policy !== undefined && { 'helm.sh/hook-delete-policy': policy }),
    ...(random.chance(0.1) && { 'helm.sh/resource-policy': 'keep' }),
  };
}

export function failingHook(random: Random, event: string): Loose {
  const annotations = hookAnnotations(random, [event], false);
  const options = { annotations, image: 'testbed/crash', podSpec: { restartPolicy: 'Never' } };
  return random.pick([pod, pod, job])(`${HOOK_PREFIX}a-fails`, options);
}

export function generateHooks(random: Random, { helm, version, events, hasJobs, readsRelease }: ChartOptions): Loose[] {
  const someEvents = () => [...new Set([random.pick(events), ...random.some(events, 0.25)])];
  // Drawn with repeats, so that hooks share a name, within an event and across events.
  const drawn = Array.from({ length: 6 }, () => ({
    name: HOOK_PREFIX + random.pick(NAMES),
    isAccount: random.chance(0.25),
  }));
  const hooks = drawn.map(({ name, isAccount }, index) => {
    const isShared = drawn.filter((other) => other.name === name && other.isAccount === isAccount).length > 1;
    const annotations = hookAnnotations(random, someEvents(), helm === 3 || isShared);
    const meta = { annotations, labels: { hook: `${version}.${index}` } };
    if (isAccount) return object('v1', 'ServiceAccount', name, meta);
    return configMap(name, { [`only-${index}`]: readsRelease ? '{{ .Release.Revision }}' : 'yes' }, meta);
  });
  const idle = { annotations: { 'helm.sh/hook': random.pick(EVENTS_THAT_NEVER_RUN) } };
  hooks.push(configMap(`${HOOK_PREFIX}idle`, {}, idle));
  if (hasJobs) hooks.push(job(`${HOOK_PREFIX}a-job`, { annotations: hookAnnotations(random, someEvents(), true) }));
  return hooks;
}
