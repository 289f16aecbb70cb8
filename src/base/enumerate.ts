/** `a, b and 12 more`: a message stays readable at any size. */
export function enumerate(items: string[], most = 8): string {
  const more = items.length - most;
  return items.slice(0, most).join(', ') + (more > 0 ? ` and ${more} more` : '');
}
