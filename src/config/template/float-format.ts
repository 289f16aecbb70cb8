// Go's strconv.FormatFloat for e, f and g. JavaScript's own methods round a tie up, and Go rounds it to even.

/** The number 0.DIGITS × 10^point. `digits` never ends in 0, and is empty for zero. */
interface Decimal {
  digits: string;
  point: number;
}

function decimalOf(digits: string, point: number): Decimal {
  const trimmed = digits.replace(/0+$/, '');
  return { digits: trimmed, point: trimmed ? point : 1 };
}

function shortest(value: number): Decimal {
  const [mantissa = '', exponent] = value.toExponential().split('e');
  return decimalOf(mantissa.replace('.', ''), Number(exponent) + 1);
}

function exact(value: number): Decimal {
  let [whole, halvings] = [value, 0];
  for (; !Number.isInteger(whole); halvings++) whole *= 2;
  const digits = String(BigInt(whole) * 5n ** BigInt(halvings));
  return decimalOf(digits, digits.length - halvings);
}

function rounded({ digits, point }: Decimal, count: number): Decimal {
  if (count >= digits.length) return { digits, point };
  if (count < 0) return decimalOf('', 1);
  const [kept, rest] = [digits.slice(0, count), digits.slice(count)];
  const up = rest > '5' || (rest === '5' && BigInt(kept) % 2n === 1n);
  if (!up) return decimalOf(kept, point);
  const raised = String(BigInt(kept) + 1n);
  return decimalOf(raised, point + raised.length - kept.length);
}

function scientific({ digits, point }: Decimal, decimals: number): string {
  const fraction = decimals > 0 ? `.${digits.slice(1).padEnd(decimals, '0')}` : '';
  return `${digits[0] ?? '0'}${fraction}e${point < 1 ? '-' : '+'}${String(Math.abs(point - 1)).padStart(2, '0')}`;
}

function fixed({ digits, point }: Decimal, decimals: number): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, '0') : '0';
  const fraction = point > 0 ? digits.slice(point) : '0'.repeat(-point) + digits;
  return decimals > 0 ? `${whole}.${fraction.padEnd(decimals, '0')}` : whole;
}

/** `value` is finite and not negative. */
export function formatFloat(value: number, verb: string, precision: number | undefined): string {
  const decimals = precision ?? 6;
  if (verb === 'e') return scientific(rounded(exact(value), decimals + 1), decimals);
  if (verb === 'f') {
    const all = exact(value);
    return fixed(rounded(all, all.point + decimals), decimals);
  }
  const significant = Math.max(decimals, 1);
  const decimal = precision === undefined ? shortest(value) : rounded(exact(value), significant);
  const { digits, point } = decimal;
  const useExponent = point - 1 < -4 || point - 1 >= significant;
  return useExponent ? scientific(decimal, digits.length - 1) : fixed(decimal, digits.length - point);
}
