import * as z from 'zod/mini';
import { notesOf } from '../reader/field-notes.ts';
import { EXTENSION_KEY } from '../reader/unknown-key.ts';
import { rootFileSchema } from './file.ts';

/** The JSON Schema of tazuna.yaml, for editors. `check` is more lenient about form, and knows more rules. */
export function jsonSchema(): object {
  const schema = z.toJSONSchema(rootFileSchema, {
    target: 'draft-7',
    override({ zodSchema, jsonSchema: json }): void {
      const { description } = notesOf(zodSchema);
      if (description) json.description = description;
      if (json.properties) json.patternProperties = { [EXTENSION_KEY.source]: {} };
      if (json.type === 'integer') {
        delete json.minimum;
        delete json.maximum;
      }
    },
  });
  return { title: 'tazuna.yaml', ...schema };
}
