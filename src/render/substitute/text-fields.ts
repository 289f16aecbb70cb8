// kustomize drops the quotes around a placeholder, so the field decides whether a value such as 3 stays text.

/** Fields whose value or items are text. So is any field that ends in `Name`. */
const TEXT_FIELDS = new Set(
  'args command host hostname hosts image key mountPath name namespace path prefix subdomain subPath tag version'.split(
    ' ',
  ),
);
/** Maps whose entries are text. */
const TEXT_MAPS =
  /^(annotations|data|labels|matchLabels|nodeSelector|parameters|selector|stringData|volumeAttributes)$/;
/** Lists whose items have a `value` or `values` that is text. */
const TEXT_VALUE_LISTS = /^(env|headers|httpHeaders|matchExpressions|matchFields|options|sysctls|tolerations)$/;

/** `keys` lead to the field, without list indexes. */
function holdsText(keys: string[]): boolean {
  const [key = '', parent = ''] = keys.toReversed();
  if (key === 'value' || key === 'values') return TEXT_VALUE_LISTS.test(parent) || TEXT_MAPS.test(parent);
  return TEXT_FIELDS.has(key) || key.endsWith('Name') || TEXT_MAPS.test(parent);
}

/** Gives a number or a boolean only if that loses nothing of the spelling, so `1.10`, `010` and `no` stay text. */
export function typedValue(text: string, keys: string[]): string | number | boolean {
  if (holdsText(keys)) return text;
  if (text === 'true' || text === 'false') return text === 'true';
  return /^-?\d+(\.\d+)?$/.test(text) && String(Number(text)) === text ? Number(text) : text;
}
