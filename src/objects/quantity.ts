import type { Json } from '../base/json.ts';

const QUANTITY = /^([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)(?:([KMGTPE])i|([numkMGTPE]))?$/;
const POWERS: Record<string, number> = { n: -3, u: -2, m: -1, k: 1, K: 1, M: 2, G: 3, T: 4, P: 5, E: 6 };

/** The amount that a Kubernetes quantity such as `500m` or `1Gi` stands for; NaN for anything else. */
export function quantityOf(value: Json): number {
  const [, amount, binary, decimal] = QUANTITY.exec(String(value)) ?? [];
  const power = POWERS[binary ?? decimal ?? ''] ?? 0;
  if (binary) return Number(amount) * 1024 ** power;
  // Rounded, since a negative power is inexact, and `700m` must equal `0.7`.
  return Number((Number(amount) * 1000 ** power).toPrecision(12));
}
