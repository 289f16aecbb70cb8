// Plain scalars as kubectl and Helm read them. They use go-yaml 2, which follows neither YAML 1.1 nor 1.2.

export type Scalar = null | boolean | number | bigint | string;

const WORDS = new Map<string, Scalar>(
  (
    [
      [true, 'y Y yes Yes YES true True TRUE on On ON'],
      [false, 'n N no No NO false False FALSE off Off OFF'],
      [null, ' ~ null Null NULL'],
      [Number.NaN, '.nan .NaN .NAN'],
      [Number.POSITIVE_INFINITY, '.inf .Inf .INF +.inf +.Inf +.INF'],
      [Number.NEGATIVE_INFINITY, '-.inf -.Inf -.INF'],
    ] as const
  ).flatMap(([value, words]) => words.split(' ').map((word): [string, Scalar] => [word, value])),
);

const NUMERIC_START = /^[-+.\d]/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|0|[1-9]\d*)$/i;
const SIGNED_BINARY = /^0b([-+])([01]+)$/;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const FRACTION = /^\.\d+(_\d+)*(e[-+]?\d+(_\d+)*)?$/i;

function integerOf(text: string): number | bigint | undefined {
  const [, sign, digits] = INTEGER.exec(text.replace(SIGNED_BINARY, '$10b$2')) ?? [];
  if (digits === undefined) return undefined;
  const magnitude = BigInt(digits.replace(/^0(?=\d)/, '0o'));
  const value = sign === '-' ? -magnitude : magnitude;
  if (value < -(2n ** 63n) || value >= 2n ** (sign ? 63n : 64n)) return undefined;
  // Above the int64 range, Kubernetes also uses a float.
  return Number.isSafeInteger(Number(value)) || value >= 2n ** 63n ? Number(value) : value;
}

function floatOf(text: string): number | undefined {
  const value = FLOAT.test(text) ? Number(text) : Number.NaN;
  return Number.isFinite(value) ? value + 0 : undefined;
}

/** The value of an unquoted scalar. Dates and `1:30` stay strings. */
export function resolvePlainScalar(text: string): Scalar {
  const word = text.length <= 5 ? WORDS.get(text) : undefined;
  if (word !== undefined) return word;
  if (!NUMERIC_START.test(text) || (text.startsWith('.') && !FRACTION.test(text))) return text;
  const digits = text.replaceAll('_', '');
  return integerOf(digits) ?? floatOf(digits) ?? text;
}
