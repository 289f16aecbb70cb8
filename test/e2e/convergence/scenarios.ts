// The work that faults are injected into.
import type { Loose } from '../../support/api.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { plan } from '../engine/plans.ts';
import { fleet } from './fleet.ts';
import { type Job, pendingIn, runEngine, type Scenario } from './job.ts';
import { HOOKED, lasting, MIXED, map, RELEASES, type Source, writeHelmfile, writeManifests } from './sources.ts';

const APPLY = ['apply', '--sync', '--prune'];
const PREVIEW = ['--environment=preview', '--preview=pr-1'];
const PREVIEWS = { environments: { preview: { context_matches: ['testbed'], preview: { max: 2 } } } };

interface ApplyOptions {
  write?: typeof writeManifests;
  /** Passes the plan's digest instead of its file. */
  byDigest?: boolean;
  commit?: string;
}

async function deploy(sandbox: Sandbox, source: Source, { write = writeManifests, commit = 'old' }: ApplyOptions = {}) {
  write(sandbox, source);
  await sandbox.succeed([...APPLY, `--commit=${commit}`]);
}

function placed(sandbox: Sandbox, source: Source): Loose[] {
  return lasting(source).map((object) => sandbox.placed(object));
}

async function reviewedApply(sandbox: Sandbox, source: Source, options: ApplyOptions = {}): Promise<Job> {
  const { write = writeManifests, byDigest, commit = 'new' } = options;
  write(sandbox, source);
  const document = await plan(sandbox, `--commit=${commit}`, '--out=plan.json');
  const args = [...APPLY, `--commit=${commit}`, byDigest ? `--plan-digest=${document.digest}` : '--plan=plan.json'];
  return {
    run: (attempt) => runEngine(sandbox, args, attempt),
    reviewed: document.manifests,
    reviewOutput: JSON.stringify(document),
    wanted: placed(sandbox, source),
    pending: async () => pendingIn(await plan(sandbox, `--commit=${commit}`)),
    smuggle(attempt) {
      const [[name, [first, ...others]]] = Object.entries(source) as [[string, Loose[]]];
      write(sandbox, { ...source, [name]: [map(first.metadata.name, 'smuggled'), ...others] });
      return runEngine(sandbox, args, attempt).finally(() => write(sandbox, source));
    },
  };
}

function apply(name: string, from: Source | undefined, to: Source, options?: ApplyOptions): Scenario {
  return {
    name,
    async arrange(sandbox) {
      if (from) await deploy(sandbox, from, options);
      return reviewedApply(sandbox, to, options);
    },
  };
}

/** An apply is stopped, and the next one has a source that lacks what the first had begun to create. */
function changedSource(from: Source | undefined, last: Source): Scenario {
  const { name, arrange } = apply('changed source', from, MIXED.new);
  return {
    name,
    arrange: async (sandbox) => ({
      ...(await arrange(sandbox)),
      successor: () => reviewedApply(sandbox, last, { commit: 'last' }),
    }),
  };
}

const rollback: Scenario = {
  name: 'rollback',
  async arrange(sandbox) {
    await deploy(sandbox, HOOKED.old);
    await deploy(sandbox, HOOKED.new, { commit: 'new' });
    return {
      run: (attempt) => runEngine(sandbox, ['rollback', 'chart'], attempt),
      wanted: placed(sandbox, HOOKED.old),
      pending: async () => pendingIn(await plan(sandbox, '--commit=new')),
    };
  },
};

const WHOLE = { app: MIXED.old.app, ...HOOKED.old };

const destroy: Scenario = {
  name: 'destroy',
  async arrange(sandbox) {
    await deploy(sandbox, WHOLE);
    const [args, env] = [['destroy', '--force'], { TAZUNA_DESTROY_EXECUTABLE: 'true' }];
    return {
      run: (attempt) => runEngine(sandbox, args, { ...attempt, env: { ...attempt.env, ...env } }),
      // As in Helm, a hook without a policy outlives its release.
      wanted: placed(sandbox, WHOLE).filter(({ metadata }) => ['notice', 'kept'].includes(metadata.name)),
      pending: async () => pendingIn((await sandbox.succeed([...args, '--output=json'], { env })).json.plan),
    };
  },
};

const preview: Scenario = {
  name: 'preview',
  namespaces: ['pr-1', 'state'],
  async arrange(sandbox) {
    const source = { app: [map('settings', 'new')], ...HOOKED.new };
    writeManifests(sandbox, source, PREVIEWS);
    const namespace = sandbox.unique('pr-1');
    return {
      run: (attempt) => runEngine(sandbox, [...APPLY, ...PREVIEW, '--commit=new'], attempt),
      wanted: lasting(source).map((object) => ({ ...object, metadata: { ...object.metadata, namespace } })),
      pending: async () => pendingIn(await plan(sandbox, ...PREVIEW, '--commit=new')),
    };
  },
};

const previewRemoval: Scenario = {
  ...preview,
  async arrange(sandbox) {
    // A kept object would go with the namespace.
    const app = HOOKED.old.chart.filter(({ metadata }) => ['values', 'key', 'backup'].includes(metadata.name));
    writeManifests(sandbox, { app }, PREVIEWS);
    await sandbox.succeed([...APPLY, ...PREVIEW, '--commit=old']);
    const objects = app.map(({ kind, metadata }) => ({ kind, name: metadata.name, namespace: sandbox.unique('pr-1') }));
    return {
      run: (attempt) => runEngine(sandbox, ['destroy', '--force', ...PREVIEW], attempt),
      reviewed: [{ changes: objects.filter(({ name }) => name === 'backup'), deletions: objects }],
      mayDropHooks: true,
      wanted: [],
      async pending() {
        const { previews } = (await sandbox.succeed(['destroy', '--force', ...PREVIEW, '--output=json'])).json;
        return previews.map(({ namespace }: Loose) => namespace);
      },
    };
  },
};

const install = apply('install', undefined, MIXED.new, { byDigest: true });
const upgrade = apply('upgrade', MIXED.old, MIXED.new);
const hooks = apply('hooks', HOOKED.old, HOOKED.new);

/** Seeds take these in turn. */
const SCENARIOS = [
  upgrade,
  changedSource(MIXED.old, MIXED.bare),
  hooks,
  rollback,
  destroy,
  fleet,
  preview,
  apply('helmfile', RELEASES.old, RELEASES.new, { write: writeHelmfile }),
  install,
  changedSource(MIXED.old, MIXED.old),
  previewRemoval,
  apply('hooks', HOOKED.old, HOOKED.new, { byDigest: true }),
  changedSource(undefined, MIXED.bare),
];

export function scenarioOf(seed: number): Scenario {
  return SCENARIOS[(seed - 1) % SCENARIOS.length] as Scenario;
}
