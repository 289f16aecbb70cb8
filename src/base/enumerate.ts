/** Lists the first items and counts the rest, as in `a, b and 12 more`. */
export function enumerate(items: string[], most = 8): string {
  const more = items.length - most;
  return items.slice(0, most).join(', ') + (more > 0 ? ` and ${more} more` : '');
}
