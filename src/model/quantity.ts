import type { Json } from './json.ts';

const QUANTITY = /^([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)(?:([KMGTPE])i|([numkMGTPE]))?$/;

/** The amount that a Kubernetes quantity such as `500m` or `1Gi` stands for; NaN for anything else. */
export function quantityOf(value: Json): number {
  const [, amount, binary, decimal] = QUANTITY.exec(String(value)) ?? [];
  if (binary) return Number(amount) * 1024 ** ('KMGTPE'.indexOf(binary) + 1);
  return Number((Number(amount) * 1000 ** (decimal ? 'num kMGTPE'.indexOf(decimal) - 3 : 0)).toPrecision(12));
}
