/** What `.` is at the top of a file. */
export interface TemplateData {
  Environment: string;
}

/** Go's string, int, float64, bool and nil, and the one struct. */
export type Value = string | bigint | number | boolean | null | TemplateData;

export function typeName(value: Value): string {
  if (value === null) return '<nil>';
  const names: Record<string, string> = { string: 'string', bigint: 'int', number: 'float64', boolean: 'bool' };
  return names[typeof value] ?? 'struct';
}
