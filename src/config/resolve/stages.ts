// The fields of `spec.environments` that order a rollout: `context`, `after` and `soak`.
import { DURATION_FORM, parseTimeout } from '../../base/duration.ts';
import { suggestion } from '../../base/nearest.ts';
import type { Stage } from '../project.ts';
import type { Findings } from '../reader/findings.ts';
import type { EnvironmentInput, SpecInput } from '../schema/file.ts';
import { checkCycles } from './dependencies.ts';

export function afterGraphOf({ environments = {} }: SpecInput): Map<string, string[]> {
  return new Map(Object.entries(environments).map(([name, { after = [] }]) => [name, after]));
}

function checkAfter(spec: SpecInput, findings: Findings): void {
  const graph = afterGraphOf(spec);
  const names = [...graph.keys()];
  for (const after of graph.values()) {
    for (const [index, name] of after.entries()) {
      if (graph.has(name) || findings.isFull || findings.wasRejected([spec.environments ?? {}, name])) continue;
      const remedy = `Use one of: ${names.join(', ')}.${suggestion(name, names)}`;
      findings.error([after, index], `after names "${name}", which is no environment`, remedy);
    }
  }
  checkCycles('after', graph, findings);
}

function soakMsOf(environment: EnvironmentInput, findings: Findings): number {
  const soakMs = parseTimeout(String(environment.soak ?? 0));
  if (soakMs === undefined) {
    const remedy = `Write ${DURATION_FORM}, or a number of seconds.`;
    findings.error([environment, 'soak'], `"${environment.soak}" is not a duration`, remedy);
  }
  return soakMs ?? 0;
}

/** Checks all environments. Returns the selected one's stage, unless no environment uses these fields. */
export function resolveStage(spec: SpecInput, selected: string | undefined, findings: Findings): Stage | undefined {
  const environments = Object.entries(spec.environments ?? {});
  if (environments.every(([, { context, after, soak }]) => (context ?? after ?? soak) === undefined)) return undefined;
  checkAfter(spec, findings);
  const graph = afterGraphOf(spec);
  const stages = environments.map(([name, environment]): [string, Stage] => [
    name,
    { context: environment.context, soakMs: soakMsOf(environment, findings), graph },
  ]);
  return stages.find(([name]) => name === selected)?.[1];
}
