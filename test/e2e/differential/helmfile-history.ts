// Generates the versions of a helmfile whose releases come, change and go.
import type { Loose } from '../../support/api.ts';
import { configMap } from '../../support/objects.ts';
import type { Action, Step } from './history.ts';
import { failingHook, HOOK_PREFIX, hookAnnotations } from './hooks.ts';
import { Random } from './random.ts';

/** Always installed. Its ConfigMap shows a side that a step wrote the ordinary objects. */
const LASTING = 'release';
const EVENTS = ['install', 'upgrade', 'delete'].flatMap((action) => [`pre-${action}`, `post-${action}`]);

export interface HelmfileStep extends Step {
  /** Each needs all those before it, so that the hooks have one order. One without templates has `installed: false`. */
  releases: { name: string; templates?: Loose[] }[];
}

function templatesOf(random: Random, name: string, version: number, readsRelease: boolean): Loose[] {
  const hooks = [1, 2, 3].map((index) => {
    const events = [...new Set([random.pick(EVENTS), ...random.some(EVENTS, 0.4)])];
    const annotations = hookAnnotations(random, events, true);
    return configMap(`${HOOK_PREFIX}${name}-${index}`, { version: `${version}` }, { annotations });
  });
  const seen = readsRelease && { revision: '{{ .Release.Revision }}', isUpgrade: '{{ .Release.IsUpgrade }}' };
  // `helmfile sync` upgrades every release, and `--sync` only those that changed. So each changes in every step.
  return [configMap(name, { version: `${version}`, ...seen }), ...hooks];
}

export function generateHelmfileHistory(seed: number): HelmfileStep[] {
  const random = new Random(`helmfile ${seed}`);
  const names = random.shuffle([LASTING, 'api', 'db']);
  const reading = random.some(names, 0.3);
  const steps: HelmfileStep[] = [];
  for (const version of [1, 2, 3]) {
    const before = steps.at(-1)?.releases.flatMap(({ name, templates }) => (templates ? name : [])) ?? [];
    const fails = version === 2 && random.chance(0.3) ? random.pick(['pre', 'post']) : undefined;
    // helmfile uninstalls first and the engine last, so a step that fails keeps its releases.
    const installed = fails ? before : [LASTING, ...random.some(names, 0.6)];
    const releases = names.map((name) => ({
      name,
      templates: installed.includes(name) ? templatesOf(random, name, version, reading.includes(name)) : undefined,
    }));
    if (fails)
      random
        .pick(releases.filter(({ templates }) => templates))
        .templates?.push(failingHook(random, `${fails}-upgrade`));
    const action: Action = version === 1 ? 'install' : 'upgrade';
    steps.push({
      action,
      fails,
      releases,
      chart: { crds: [], templates: releases.flatMap(({ templates }) => templates ?? []) },
    });
  }
  return [...steps, { ...(steps.at(-1) as HelmfileStep), action: 'uninstall' }];
}
