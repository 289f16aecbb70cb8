// Compiles a policy's expression, and evaluates it within a limit on its cost.
import type { ASTNode } from '@marcbachmann/cel-js';
import { TazunaError } from '../../base/errors.ts';
import type { Policy, Verdict } from '../policy.ts';
import { checkedCondition, createEnvironment, reasonOf, toCel } from './environment.ts';
import { withQuantities } from './quantity.ts';

const REMEDY = 'Write a CEL expression over object, oldObject, action, manifest and environment that is true or false.';

/** For one object. Each evaluated part of the expression costs 1. */
const COST_LIMIT = 1_000_000;
/** These make a new string or list, which costs 1 more for each ten characters or items. That bounds the memory. */
const BUILDERS = new Set(['+', 'call', 'rcall']);
/** Made once, because `all` and `exists` go on after an error, and so may throw it for each remaining item. */
const TOO_COSTLY = new Error(`it takes more than ${COST_LIMIT} steps`);

interface Evaluator {
  run(node: ASTNode, context: unknown): unknown;
}

interface Meter {
  cost: number;
  /** Sees the value of each part of the expression. */
  observe(value: unknown): void;
}

function costOf({ op }: ASTNode, value: unknown): number {
  const hasLength = typeof value === 'string' || Array.isArray(value) || value instanceof Uint8Array;
  return hasLength && BUILDERS.has(op) ? value.length / 10 : 0;
}

/**
 * A macro that evaluates its argument under `meter`. The library has no cost limit, but it evaluates every part of an
 * expression through `run` of the evaluator that a macro is given.
 */
function meteringMacro(meter: Meter): (call: { args: [ASTNode] }) => object {
  return ({ args: [expression] }) => ({
    async: false,
    typeCheck: (checker: { check: Evaluator['run'] }, _: unknown, context: unknown) =>
      checker.check(expression, context),
    evaluate(evaluator: Evaluator, _: unknown, context: unknown): unknown {
      const { run } = Object.getPrototypeOf(evaluator) as Evaluator;
      evaluator.run = (node, scope): unknown => {
        if (++meter.cost > COST_LIMIT) throw TOO_COSTLY;
        const value = run.call(evaluator, node, scope);
        meter.cost += costOf(node, value);
        if (meter.cost > COST_LIMIT) throw TOO_COSTLY;
        meter.observe(value);
        return value;
      };
      return evaluator.run(expression, context);
    },
  });
}

/** Throws if `cel` is not a boolean expression over a policy's variables. */
export function compilePolicy(cel: string): Policy['evaluate'] {
  const environment = withQuantities(createEnvironment({ enableOptionalTypes: true }))
    .registerVariable('object', 'dyn')
    .registerVariable('oldObject', 'dyn')
    .registerVariable('action', 'string')
    .registerVariable('manifest', 'string')
    .registerVariable('environment', 'string');
  const { expression, fault } = checkedCondition(environment, cel);
  if (fault) throw new TazunaError('config', `the expression is not valid: ${fault}`, { remedy: REMEDY });
  const meter: Meter = { cost: 0, observe: () => {} };
  // The line break ends a comment on the expression's last line.
  const evaluate = environment
    .clone()
    .registerFunction('metered(ast): dyn', meteringMacro(meter))
    .parse(`metered(${expression}\n)`);

  return (variables, observe = (): void => {}): Verdict => {
    Object.assign(meter, { cost: 0, observe });
    try {
      const result: unknown = evaluate(toCel(variables) as Map<string, unknown>);
      return typeof result === 'boolean' ? { passes: result } : { fault: 'it is neither true nor false' };
    } catch (thrown) {
      return meter.cost > COST_LIMIT ? { fault: TOO_COSTLY.message, tooCostly: true } : { fault: reasonOf(thrown) };
    }
  };
}
