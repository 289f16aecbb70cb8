import { messageOf } from '../../base/errors.ts';
import { mapsAt, stringAt } from '../../base/json.ts';
import type { HealthCheck } from '../../objects/health/readiness.ts';
import { describeCondition, failed, type Rule, ready, waiting } from '../../objects/health/result.ts';
import { groupOf, type KubeObject } from '../../objects/object.ts';
import type { Findings } from '../reader/findings.ts';
import type { HealthCheckInput } from '../schema/file.ts';

/** The expressions of a health check, in the order in which Flux tries them. */
const EXPRESSIONS = [
  ['inProgress', waiting],
  ['failed', failed],
  ['current', ready],
] as const;

/** The message in the object's status, to append to a result. An expression alone does not say what is wrong. */
function ownMessageOf(object: KubeObject): string {
  const explained = mapsAt(object, 'status', 'conditions').filter((condition) => condition.message);
  const condition = explained.find(({ status }) => status !== 'True') ?? explained.at(-1);
  const message = stringAt(object, 'status', 'message') || (condition && describeCondition(condition));
  return message ? `: ${message}` : '';
}

async function compile(input: HealthCheckInput, findings: Findings): Promise<Rule> {
  const { compileCondition } = await import('../condition.ts');
  const expressions = EXPRESSIONS.flatMap(([name, result]) => {
    const cel = input[name];
    const isTrue = cel && findings.attempt([input, name], () => compileCondition(cel, 'fields'));
    return isTrue ? { name, result, isTrue } : [];
  });
  return (object) => {
    for (const { name, result, isTrue } of expressions) {
      try {
        if (isTrue(object)) return result(`"${name}" of its health check is true${ownMessageOf(object)}`);
      } catch (thrown) {
        // Usually a field that the controller has not written yet.
        return waiting(`"${name}" of its health check: ${messageOf(thrown)}`);
      }
    }
    return waiting(`"current" of its health check is false${ownMessageOf(object)}`);
  };
}

export async function resolveHealthChecks(inputs: HealthCheckInput[], findings: Findings): Promise<HealthCheck[]> {
  const checks: HealthCheck[] = [];
  for (const input of inputs) {
    const kind = input.kind || undefined;
    const group = groupOf({ apiVersion: input.apiVersion, kind: kind ?? '' });
    if (checks.some((other) => other.group === group && other.kind === kind)) {
      const message = `${kind ?? 'every kind'} of ${input.apiVersion} already has a health check`;
      findings.error([input, 'apiVersion'], message, 'Keep one. A check applies to every version of its group.');
    }
    checks.push({ group, kind, rule: await compile(input, findings) });
  }
  return checks;
}
