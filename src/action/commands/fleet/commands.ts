// The commands of a step that has `environments` or several files. Each returns the step's failures.
export { apply } from './apply.ts';
export { plan } from './plan.ts';
export { check, drift } from './read-only.ts';
export { rollback } from './rollback.ts';
