import { TazunaError } from '../base/errors.ts';
import type { KubeObject } from '../objects/object.ts';
import { checkedCondition, createEnvironment, reasonOf, toCel } from './cel/environment.ts';

/** What an expression can name: the whole `object`, or its top-level fields, as in Flux. */
type Variables = 'object' | 'fields';

const REMEDIES: Record<Variables, string> = {
  object: 'Write a CEL expression over `object` that is true or false, such as object.status.readyReplicas >= 1.',
  fields: "Write a CEL expression over the object's fields that is true or false, such as status.phase == 'Ready'.",
};

/** Throws if `cel` is not a boolean expression. The returned function throws if it fails, as on a missing key. */
export function compileCondition(cel: string, variables: Variables = 'object'): (object: KubeObject) => boolean {
  const remedy = REMEDIES[variables];
  const byField = variables === 'fields';
  const options = { unlistedVariablesAreDyn: byField, enableOptionalTypes: byField };
  const environment = createEnvironment(options).registerVariable('object', 'dyn');
  const { expression, fault } = checkedCondition(environment, cel);
  if (fault) throw new TazunaError('config', `the condition is not valid: ${fault}`, { remedy });
  const evaluate = environment.parse(expression);
  return (object) => {
    let result: unknown;
    try {
      result = evaluate(
        Object.fromEntries(Object.entries(byField ? object : { object }).map(([name, value]) => [name, toCel(value)])),
      );
    } catch (cause) {
      throw new TazunaError('apply', `the condition cannot be evaluated: ${reasonOf(cause)}`, { cause });
    }
    if (typeof result === 'boolean') return result;
    throw new TazunaError('apply', 'the condition is neither true nor false', { remedy });
  };
}
