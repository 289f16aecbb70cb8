import fc from 'fast-check';

const STRINGS = ['""', '"a"', '"prod"', '"手綱 é"', '"<a b=\'&\'>"', '"\\t\\x41\\u00a0\\""', '`r\\n`', '$.Environment'];
const NUMBERS = ['0', '1', '3', '-7', '0x1F', "'é'", '1234567', '2.5', '0.125', '-1e-7', '1e21', '1234567.891', '0.0'];
const FUNCTIONS = 'and or not eq ne lt le gt ge len print println html js urlquery'.split(' ');

const literal = fc.constantFrom(...STRINGS, ...NUMBERS, 'true', 'false');

export const printfCall = fc
  .tuple(
    fc.subarray([...'+-# 0']),
    fc.constantFrom('', '', '1', '9'),
    fc.constantFrom('', '', '.', '.1', '.2', '.12'),
    fc.constantFrom(...'vvTtsqdbcoOxXUeEfFgGz'),
    literal,
  )
  .map(
    ([flags, width, precision, verb, value]) => `{{ printf "%${flags.join('')}${width}${precision}${verb}" ${value} }}`,
  );

/** Well-formed templates, of which some fail as they run. */
export const { template } = fc.letrec<{ value: string; call: string; statement: string; template: string }>((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    literal,
    literal,
    fc.constant('$v'),
    tie('call').map((call) => `(${call})`),
  ),
  call: fc
    .tuple(fc.constantFrom(...FUNCTIONS), fc.array(tie('value'), { minLength: 1, maxLength: 2 }), fc.boolean())
    .map(([name, [first, ...rest], piped]) => (piped ? [first, '|', name, ...rest] : [name, first, ...rest]).join(' ')),
  statement: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom('x', ' \n ', ' y ', '{{- /* c */ -}}', '{{ $v }}', '{{- $v -}}'),
    tie('call').map((call) => `{{ ${call} }}`),
    fc.tuple(fc.constantFrom('=', ':='), tie('value')).map(([operator, value]) => `{{ $v ${operator} ${value} -}}`),
    fc
      .tuple(fc.constantFrom('if', 'with'), tie('value'), tie('template'), tie('template'))
      .map(([word, value, body, otherwise]) => `{{- ${word} ${value} }}${body}{{ else -}}${otherwise}{{ end }}`),
    fc
      .tuple(fc.nat(3), fc.constantFrom('break', 'continue'), tie('template'))
      .map(([count, jump, body]) => `{{ range ${count} }}{{ . }}{{ if eq . 1 }}{{ ${jump} }}{{ end }}${body}{{ end }}`),
  ),
  template: fc.array(tie('statement'), { maxLength: 3 }).map((parts) => parts.join('')),
}));
