import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { TazunaError } from '../../base/errors.ts';
import type { Json, JsonMap } from '../../base/json.ts';
import type { HelmfileVar } from '../../config/manifest.ts';
import { onePassword } from '../../secrets/providers/one-password.ts';
import { undeclaredState } from '../../tfstate/states.ts';
import { valueData } from '../../tfstate/value.ts';
import type { RenderContext } from '../render-context.ts';

async function valueOfVar(name: string, source: HelmfileVar, context: RenderContext): Promise<Json> {
  if (source.from === 'static') return source.value;
  if (source.from === 'op') {
    const provider = await onePassword.open({}, context);
    const preferLabel = source.key === 'label';
    return provider.read({ item: source, preferLabel, requestedBy: name, match: 'first' }, source.field);
  }
  if (source.from === 'tfstate') {
    if (!context.tfstates) throw undeclaredState(source.source, []);
    return valueData((await context.tfstates.read(source.source, source.address, context.secrets)).value);
  }
  const value = context.env[source.env];
  if (value !== undefined) return value;
  throw new TazunaError('config', `the var ${name} needs the environment variable ${source.env}, which is not set`, {
    remedy: `Set ${source.env}. In a workflow, add it under the step's env.`,
  });
}

/** Returns the helmfile's state values, checked against the first hint file that lies beside one of `neighbours`. */
export async function resolveVars(
  vars: Record<string, HelmfileVar>,
  neighbours: string[],
  context: RenderContext,
): Promise<JsonMap> {
  const entries = Object.entries(vars).map(async ([name, source]) => [name, await valueOfVar(name, source, context)]);
  const values: JsonMap = Object.fromEntries(await Promise.all(entries));
  const hintPath = neighbours.map((path) => join(dirname(path), 'tazuna.hint.yaml')).find(existsSync);
  return hintPath ? (await import('./hint.ts')).applyHint(hintPath, vars, values) : values;
}
