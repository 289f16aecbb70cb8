// Kubernetes' CEL library for quantities, such as quantity('500m').isLessThan(quantity('1')).
import type { Environment } from '@marcbachmann/cel-js';
import { quantityOf } from '../../objects/quantity.ts';

const BILLION = 1_000_000_000n;

/** Counts billionths, the smallest unit that Kubernetes keeps, so that sums are exact. */
class Quantity {
  readonly nanos: bigint;

  constructor(nanos: bigint) {
    this.nanos = nanos;
  }
}

/** Takes a number too, since YAML gives one for `cpu: 1`. */
function parse(written: string | bigint | number): Quantity {
  const amount = quantityOf(written);
  if (!Number.isFinite(amount)) throw new Error(`"${written}" is not a quantity`);
  const whole = Math.trunc(amount);
  return new Quantity(BigInt(whole) * BILLION + BigInt(Math.round((amount - whole) * 1e9)));
}

function signOf(value: bigint): bigint {
  return BigInt(Math.sign(Number(value)));
}

function isInteger({ nanos }: Quantity): boolean {
  return nanos % BILLION === 0n && BigInt.asIntN(64, nanos / BILLION) === nanos / BILLION;
}

function asInteger(quantity: Quantity): bigint {
  if (!isInteger(quantity)) throw new Error('the quantity is not an integer');
  return quantity.nanos / BILLION;
}

export function withQuantities(environment: Environment): Environment {
  return environment
    .registerType('Quantity', { ctor: Quantity, fields: {} })
    .registerFunction('quantity(string): Quantity', parse)
    .registerFunction('quantity(int): Quantity', parse)
    .registerFunction('quantity(double): Quantity', parse)
    .registerFunction('isQuantity(string): bool', (text: string) => Number.isFinite(quantityOf(text)))
    .registerFunction('sign(Quantity): int', (a: Quantity) => signOf(a.nanos))
    .registerFunction('Quantity.sign(): int', (a: Quantity) => signOf(a.nanos))
    .registerFunction('Quantity.isInteger(): bool', isInteger)
    .registerFunction('Quantity.asInteger(): int', asInteger)
    .registerFunction('Quantity.asApproximateFloat(): double', (a: Quantity) => Number(a.nanos) / 1e9)
    .registerFunction('Quantity.add(Quantity): Quantity', (a: Quantity, b: Quantity) => new Quantity(a.nanos + b.nanos))
    .registerFunction('Quantity.add(int): Quantity', (a: Quantity, b: bigint) => new Quantity(a.nanos + b * BILLION))
    .registerFunction('Quantity.sub(Quantity): Quantity', (a: Quantity, b: Quantity) => new Quantity(a.nanos - b.nanos))
    .registerFunction('Quantity.sub(int): Quantity', (a: Quantity, b: bigint) => new Quantity(a.nanos - b * BILLION))
    .registerFunction('Quantity.isLessThan(Quantity): bool', (a: Quantity, b: Quantity) => a.nanos < b.nanos)
    .registerFunction('Quantity.isGreaterThan(Quantity): bool', (a: Quantity, b: Quantity) => a.nanos > b.nanos)
    .registerFunction('Quantity.compareTo(Quantity): int', (a: Quantity, b: Quantity) => signOf(a.nanos - b.nanos))
    .registerOperator('Quantity == Quantity', (a: Quantity, b: Quantity) => a.nanos === b.nanos);
}
