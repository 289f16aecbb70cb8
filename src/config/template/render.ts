import type { Findings } from '../reader/findings.ts';
import { locate, type Origin, SourceError, type SourceFile, startsOf } from '../reader/source-file.ts';
import { evaluate, type Piece } from './evaluator.ts';
import { parseTemplate } from './parser.ts';
import type { StateFunctions, Vars } from './syntax.ts';

function withOutput(source: SourceFile, pieces: Piece[]): SourceFile {
  const texts = pieces.map(({ text }) => text);
  const starts = startsOf(texts);
  const originOf = (outputOffset: number): Origin => {
    const { index, within } = locate(starts, outputOffset);
    const { offset = 0, printed = false } = pieces[index] ?? {};
    return { offset: printed ? offset : offset + within, printed };
  };
  return { ...source, yaml: texts.join(''), originOf };
}

/** Runs the file as a Go template. Undefined, with an error in `findings`, when that fails. */
export function renderTemplate(
  source: SourceFile,
  environment: string,
  findings: Findings,
  vars?: Vars,
  functions?: StateFunctions,
): SourceFile | undefined {
  try {
    return withOutput(
      source,
      evaluate(
        parseTemplate(source.text),
        { Environment: environment, Preview: source.preview, Vars: vars },
        functions,
      ),
    );
  } catch (thrown) {
    if (!(thrown instanceof SourceError)) throw thrown;
    const remedy = thrown.remedy ?? "Correct the action. The syntax is that of Go's text/template.";
    findings.error({ source, offset: thrown.offset ?? 0 }, `template: ${thrown.message}`, remedy);
    return undefined;
  }
}
