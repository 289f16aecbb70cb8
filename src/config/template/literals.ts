// Go's literals. Each function returns undefined for text that is not one.

const SIMPLE_ESCAPES: Record<string, number> = { a: 7, b: 8, f: 12, n: 10, r: 13, t: 9, v: 11, '\\': 92 };
const CHARACTER = /\\(?:x([\da-fA-F]{2})|([0-3][0-7]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})|(.))|(.)/gsu;

/** `byte`: written as `\x41` or `\101`, which in a string stands for a byte and not a character. */
function charactersOf(quoted: string): { code: number; byte: boolean }[] | undefined {
  const quote = quoted.charAt(0);
  const characters = [...quoted.slice(1, -1).matchAll(CHARACTER)].map(([, hex, octal, short, long, escaped, plain]) => {
    const digits = hex ?? short ?? long;
    let code = (plain ?? quote).codePointAt(0);
    if (escaped !== undefined && escaped !== quote) code = SIMPLE_ESCAPES[escaped];
    else if (digits ?? octal) code = Number.parseInt(digits ?? octal ?? '', octal ? 8 : 16);
    return { code: code ?? -1, byte: Boolean(hex ?? octal) };
  });
  const valid = characters.every(({ code }) => code >= 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff));
  return valid ? characters : undefined;
}

export function stringLiteral(quoted: string): string | undefined {
  if (quoted.startsWith('`') || !quoted.includes('\\')) return quoted.slice(1, -1);
  const bytes = charactersOf(quoted)?.flatMap(({ code, byte }) =>
    byte ? [code] : [...Buffer.from(String.fromCodePoint(code))],
  );
  return bytes && Buffer.from(bytes).toString();
}

export function characterLiteral(quoted: string): bigint | undefined {
  const [only, ...more] = charactersOf(quoted) ?? [];
  return only && more.length === 0 ? BigInt(only.code) : undefined;
}

const INTEGER = /^(0x(_?[\da-f])+|0o?(_?[0-7])+|0b(_?[01])+|0|[1-9](_?\d)*)$/i;
const FLOAT = /^(\d(_?\d)*(\.(\d(_?\d)*)?)?|\.\d(_?\d)*)(e[-+]?\d(_?\d)*)?$/i;
const LONGEST_NUMBER = 400;

export function numberLiteral(text: string): bigint | number | undefined {
  if (text.length > LONGEST_NUMBER) return undefined;
  const unsigned = text.replace(/^[-+]/, '');
  const digits = unsigned.replaceAll('_', '');
  const negative = text.startsWith('-');
  if (INTEGER.test(unsigned)) {
    const value = BigInt(digits.replace(/^0(?=\d)/, '0o')) * (negative ? -1n : 1n);
    return BigInt.asIntN(64, value) === value ? value : undefined;
  }
  if (!FLOAT.test(unsigned) || !/[.e]/i.test(unsigned) || !Number.isFinite(Number(digits))) return undefined;
  return negative ? -Number(digits) : Number(digits);
}
