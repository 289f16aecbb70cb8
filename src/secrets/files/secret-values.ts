// Nelm's secret-values.yaml: every value is encrypted by itself; keys, nulls, anchors and comments stay readable.
import { isUtf8 } from 'node:buffer';
import type { JsonMap } from '../../base/json.ts';
import { decrypt, encrypt, isCiphertext, wrongKeyError } from './cipher.ts';
import { parseValuesDocument, type ValueSlot, type ValuesDocument } from './values-document.ts';

/** Also requires valid UTF-8, so that a wrong key passes for fewer than one value in a million. */
function decryptSlot({ text, place }: ValueSlot, key: string): string {
  const subject = `the value in ${place}`;
  const plain = decrypt(text, key, subject);
  if (!isUtf8(plain)) throw wrongKeyError(subject);
  return plain.toString();
}

function replaceValues(text: string, fileName: string, replacement: (slot: ValueSlot) => string): ValuesDocument {
  const document = parseValuesDocument(text, fileName);
  for (const slot of document.slots) slot.replace(replacement(slot));
  return document;
}

/** Every value comes back as a string, as in Nelm. The caller registers them as secrets. */
export function decryptValues(text: string, key: string, fileName: string): JsonMap {
  return replaceValues(text, fileName, (slot) => decryptSlot(slot, key)).toData();
}

export function decryptValuesText(text: string, key: string, fileName: string): string {
  return replaceValues(text, fileName, (slot) => decryptSlot(slot, key)).toText();
}

/**
 * Encrypts each value. One that is unchanged since `previous`, the file before an edit, keeps its ciphertext, so that
 * the diff stays small. A value that is already encrypted with this key is left alone.
 */
export function encryptValuesText(text: string, key: string, fileName: string, previous = ''): string {
  const earlier = new Map(parseValuesDocument(previous, fileName).slots.map((slot) => [slot.id, slot]));
  return replaceValues(text, fileName, (slot) => {
    const old = earlier.get(slot.id);
    if (old && decryptSlot(old, key) === slot.text) return old.text;
    if (!isCiphertext(slot.text)) return encrypt(Buffer.from(slot.text), key);
    decryptSlot(slot, key); // Refuses a value under another key.
    return slot.text;
  }).toText();
}

export function rekeyValuesText(text: string, oldKey: string, newKey: string, fileName: string): string {
  return replaceValues(text, fileName, (slot) => encrypt(Buffer.from(decryptSlot(slot, oldKey)), newKey)).toText();
}
