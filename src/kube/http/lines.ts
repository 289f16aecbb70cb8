import type { HttpResponse } from './channel.ts';

interface LineLimits {
  /** The stream counts as broken after this much silence. */
  idleMs?: number | undefined;
  /** A longer line is split. */
  longestLine?: number;
}

/** Yields the lines of a response. If the connection breaks, it ends without an error and drops the unfinished line. */
export async function* linesOf({ body }: HttpResponse, limits: LineLimits): AsyncGenerator<string> {
  const { idleMs, longestLine = Number.POSITIVE_INFINITY } = limits;
  if (idleMs) body.setTimeout(idleMs, () => body.destroy());
  let unfinished = '';
  try {
    for await (const chunk of body.setEncoding('utf8') as AsyncIterable<string>) {
      const lines = chunk.split('\n');
      lines[0] = unfinished + lines[0];
      unfinished = (lines.at(-1) ?? '').length > longestLine ? '' : (lines.pop() ?? '');
      for (const line of lines) yield line.endsWith('\r') ? line.slice(0, -1) : line;
    }
  } catch {
    return;
  }
  if (unfinished) yield unfinished;
}
