import { isMap, type JsonMap, parseJson } from '../model/json.ts';

/** Undefined unless the text is a JSON object. The parser's error is dropped, since it quotes the text. */
export function parseMap(text: string): JsonMap | undefined {
  try {
    const parsed = parseJson(text);
    return isMap(parsed) ? parsed : undefined;
  } catch {
    return undefined;
  }
}
