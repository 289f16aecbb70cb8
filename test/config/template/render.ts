import { evaluate } from '../../../src/config/template/evaluator.ts';
import { parseTemplate } from '../../../src/config/template/parser.ts';

export function render(template: string, Environment = 'prod'): string {
  return evaluate(parseTemplate(template), { Environment })
    .map(({ text }) => text)
    .join('');
}
