// Shortens text that is not redacted yet. It cuts only between lines, as the redactor would miss half a secret.

/** The lines that fit in `limit` characters, and always the whole first one. */
export function firstLines(text: string, limit: number): string {
  const end = Math.max(text.lastIndexOf('\n', limit), text.indexOf('\n'));
  return text.length <= limit || end < 0 ? text : `${text.slice(0, end)}\n(more left out)`;
}

/** The last lines that fit in `limit` characters. */
export function lastLines(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const start = text.indexOf('\n', text.length - limit);
  return `(earlier output left out)${start < 0 ? '' : text.slice(start)}`;
}
