import type { Findings } from '../reader/findings.ts';
import type { Origin, SourceFile } from '../reader/source-file.ts';
import { evaluate, type Piece } from './evaluator.ts';
import { parseTemplate } from './parser.ts';
import { TemplateError } from './template-error.ts';

function originIn(pieces: Piece[], offset: number): Origin {
  let start = 0;
  for (const piece of pieces) {
    const { text, printed } = piece;
    if (offset < start + text.length || piece === pieces.at(-1)) {
      return { offset: piece.offset + (printed ? 0 : offset - start), printed };
    }
    start += text.length;
  }
  return { offset: 0, printed: false };
}

/** Runs the file as a Go template. Undefined, with an error in `findings`, when that fails. */
export function renderTemplate(source: SourceFile, environment: string, findings: Findings): SourceFile | undefined {
  try {
    const pieces = evaluate(parseTemplate(source.text), { Environment: environment });
    const yaml = pieces.map(({ text }) => text).join('');
    return { ...source, yaml, originOf: (offset) => originIn(pieces, offset) };
  } catch (thrown) {
    if (!(thrown instanceof TemplateError)) throw thrown;
    const remedy = thrown.remedy ?? "Correct the action. The syntax is that of Go's text/template.";
    findings.error({ source, offset: thrown.offset ?? 0 }, `template: ${thrown.message}`, remedy);
    return undefined;
  }
}
