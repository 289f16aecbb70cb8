// Where the engine differs from Helm on purpose. docs/differences.md has the same rows.
import type { Loose } from '../../support/api.ts';
import type { Step } from './history.ts';
import { keyOf, type Observation } from './side.ts';

interface Sides {
  helm: Observation;
  here: Observation;
}

interface IntendedDifference {
  /** The cells of its row: the topic, what Helm does, and what the engine does. */
  row: [string, string, string];
  /** Edits the observations after `step`, so that this difference goes and any other stays. */
  allow(sides: Sides, step: Step, earlier: Step[]): void;
}

const policyOf = (object: Loose): string | undefined => object.annotations?.['helm.sh/resource-policy'];

/** Forgets the ordinary objects that only `side` still has after the step should have removed them, if they match. */
function forgetLeftovers(
  side: Observation,
  other: Observation,
  step: Step,
  matches: (object: Loose, key: string) => boolean,
): void {
  const rendered = step.action === 'uninstall' ? [] : step.chart.templates.map(keyOf);
  for (const [key, object] of Object.entries(side.objects)) {
    const isLeftover = !other.objects[key] && !rendered.includes(key) && !object.annotations['helm.sh/hook'];
    if (isLeftover && matches(object, key)) delete side.objects[key];
  }
}

export const INTENDED_DIFFERENCES: IntendedDifference[] = [
  {
    row: ['Ownership', 'A label and two annotations', 'Those, and the annotation `tazuna.pepabo.com/owner`'],
    allow({ here }) {
      for (const { annotations } of Object.values(here.objects)) delete annotations['tazuna.pepabo.com/owner'];
    },
  },
  {
    row: ['An object that leaves the chart', 'Deleted before the `post-` hooks', 'Deleted once they have succeeded'],
    allow({ helm, here }, step, earlier) {
      // What a failed post- hook saved from the prune, any resource policy then saves from an uninstall.
      const failed = earlier.find(({ fails }) => fails === 'post')?.chart.templates.map(keyOf);
      if (failed && [...earlier, step].some(({ action }) => action === 'uninstall')) {
        forgetLeftovers(here, helm, step, (object, key) => !failed.includes(key) && policyOf(object) !== undefined);
      }
      if (step.action === 'uninstall') return;
      helm.order = helm.order.filter((event) => event !== 'delete objects');
      while (!step.fails && here.order.at(-1) === 'delete objects') here.order.pop();
      if (step.fails === 'post') forgetLeftovers(here, helm, step, () => true);
    },
  },
  {
    row: [
      'After a failed deploy',
      'Later runs lose track of some objects, and never delete them',
      'They are deleted once the chart drops them',
    ],
    allow({ helm, here }, step, earlier) {
      if (!earlier.some(({ fails }) => fails)) return;
      forgetLeftovers(helm, here, step, (object) => policyOf(object) !== 'keep');
    },
  },
  {
    row: [
      'After a failed first install',
      '`helm upgrade --install` upgrades, so the install hooks never finish',
      'The next apply installs, as `helm install --replace` does',
    ],
    // The Helm runner uses that flag, so no difference is left.
    allow() {},
  },
  {
    row: [
      'A rollback',
      'Deletes every object that its revision lacks',
      'Leaves those that later revisions only took over',
    ],
    allow({ helm, here }, step, earlier) {
      if (step.action !== 'rollback') return;
      const before = earlier.slice(0, step.revision).flatMap(({ chart }) => chart.templates);
      const kept = before.filter(({ metadata }) => /keep/i.test(policyOf(metadata) ?? '')).map(keyOf);
      forgetLeftovers(here, helm, step, (_, key) => kept.includes(key));
    },
  },
  {
    row: [
      '`helm.sh/resource-policy`',
      'An upgrade reads it from the live object, and needs exactly `keep`. An uninstall reads it from the last chart, even a failed one',
      'It counts in both places, and `Keep` does too',
    ],
    allow({ helm, here }, step, earlier) {
      const isRespelled = (policy = '') => policy !== 'keep' && policy.trim().toLowerCase() === 'keep';
      // A failing pre- hook is the only way for the last chart and the live objects to disagree.
      const unapplied = earlier.find(({ fails }) => fails === 'pre')?.chart.templates;
      forgetLeftovers(here, helm, step, (object, key) => {
        const inChart = unapplied?.find((each) => keyOf(each) === key)?.metadata;
        return isRespelled(policyOf(object)) || (inChart !== undefined && policyOf(inChart) !== policyOf(object));
      });
    },
  },
  {
    row: [
      'A CRD that is a template or a hook',
      'Written in its turn, and uninstalled with the other objects',
      'Written before all hooks, and uninstalled after them',
    ],
    allow({ helm, here }, step, earlier) {
      const writesCrd = (event = '') => event.startsWith('write customresourcedefinitions/');
      helm.order = helm.order.filter((event) => !writesCrd(event));
      if (writesCrd(here.order[0])) here.order.shift();
      // A hook that fails in between leaves the sides with different CRDs, until a later step writes them.
      const isBetween = ({ action, fails }: Step) => fails === (action === 'uninstall' ? 'post' : 'pre');
      const keys = step.chart.templates.filter(({ kind }) => kind === 'CustomResourceDefinition').map(keyOf);
      for (const { objects } of [helm, here]) {
        for (const key of keys.filter((each) => objects[each])) {
          if (isBetween(step)) delete objects[key];
          else if (earlier.some(isBetween)) Object.assign(objects[key], { labels: {}, annotations: {} });
        }
      }
    },
  },
  {
    row: [
      'Hooks that share a kind and name, without `before-hook-creation`',
      'Helm 3 fails, and Helm 4 applies one over the other',
      'Each replaces the other, so that each runs',
    ],
    // The generator gives such hooks that policy, so no difference is left.
    allow() {},
  },
  {
    row: [
      'An object applied over a hook of its name',
      "Helm 3 leaves the hook's annotation on it",
      'It has only its own',
    ],
    // This shows only when a run fails before the hook replaces the object again.
    allow({ helm, here }, step, earlier) {
      if (![...earlier, step].some(({ fails }) => fails === 'post')) return;
      for (const [key, { annotations }] of Object.entries(helm.objects)) {
        const isOrdinary = annotations['meta.helm.sh/release-name'] !== undefined;
        if (isOrdinary && !here.objects[key]?.annotations['helm.sh/hook']) delete annotations['helm.sh/hook'];
      }
    },
  },
  {
    row: ['A changed CRD in `crds/`', 'An upgrade ignores it', 'An upgrade applies it'],
    allow({ helm }, step, earlier) {
      const deployed = [...earlier, step].findLast(({ action }) => action === 'install' || action === 'upgrade');
      for (const crd of deployed?.chart.crds ?? []) helm.objects[keyOf(crd)].labels = crd.metadata.labels;
    },
  },
  {
    row: [
      'A null label or annotation that an upgrade adds',
      'Helm 4 stores it as empty, and Helm 3 leaves it out',
      'Left out, so that no pod restarts',
    ],
    allow({ helm, here }, _, earlier) {
      if (earlier.length === 0) return;
      // The generator makes `note` null, and never empty.
      for (const [key, { annotations }] of Object.entries(helm.objects)) {
        if (annotations.note === '' && here.objects[key]?.annotations.note === undefined) delete annotations.note;
      }
    },
  },
  {
    row: [
      'A key that a list repeats, as in `env`',
      'Helm 3 stores every entry, and Helm 4 fails',
      'One entry is stored, with the last value',
    ],
    allow({ helm }) {
      const container = helm.objects['Deployment/repeats']?.spec.template.spec.containers[0];
      const lastOfEach = (list: Loose[], key: string) =>
        list.filter((entry, index) => list.findLastIndex((each) => each[key] === entry[key]) === index);
      if (container)
        Object.assign(container, {
          env: lastOfEach(container.env, 'name'),
          ports: lastOfEach(container.ports, 'containerPort'),
        });
    },
  },
];
