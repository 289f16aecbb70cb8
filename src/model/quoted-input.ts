// A renderer that cannot parse its input may quote it. The input may hold a Secret that was never rendered, or
// only the start of a known one, so the redactor cannot recognise it.

const LEFT_OUT = '(hidden)';

/** Each pattern matches only the quoted input. */
const QUOTATIONS = [
  // Go's YAML libraries, given an unquoted value that starts with a symbol.
  /(?<=unknown anchor ').*(?=' referenced)/g,
  /(?<=could not find alias ).*/g,
  /(?<=invalid map key: |unsupported map key of type: ).*/g,
  /(?<=cannot (?:decode|unmarshal) !!\w{1,9} `)[^`]*/g,
  // kustomize's generators and inline patches.
  /(?<=literal sources )[\s\S]*?(?=: invalid literal source )/g,
  /(?<=invalid literal source )[\s\S]*?(?=, expected key=value)/g,
  /\[[\d ]+\](?= has invalid utf8 bytes)|(?<=has invalid utf8 bytes : ).*/g,
  /(?<=^(?:patch: |patches:$|- \|))[\s\S]*?(?=\n`: |\n(?:path|paths|target|options):)/gm,
  /(?<=patch from \[patch: ).*/g,
  /(?<=evalsymlink failure on ')[^'\n]*\n[\s\S]*/g,
];

/** A tool's error output without the input that it quotes. The file, the line and the cause stay. */
export function withoutQuotedInput(stderr: string): string {
  return QUOTATIONS.reduce((text, quotation) => text.replace(quotation, LEFT_OUT), stderr);
}
