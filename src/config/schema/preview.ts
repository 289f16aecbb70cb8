import * as z from 'zod/mini';
import { noted, optional, required } from '../reader/field-notes.ts';

// An unknown key is an error, since a misspelt label or limit would give every pull request a preview.
const previewSchema = noted(
  z.object({
    label: optional(required('A label.'), 'Only pull requests with this label get a preview. Default: all.', {
      ifEmpty: 'Name a label, or remove the key to give every pull request a preview.',
    }),
    url: optional(z.string(), 'Where reviewers open it, such as https://{{ .Preview }}.dev.example.com.'),
    ttl: optional(z.string(), 'A sweep removes a preview that was last deployed this long ago, such as 72h.'),
    max: optional(z.int(), 'The most previews that may exist at once.'),
  }),
  { strict: true },
);

export const preview = optional(previewSchema, 'Makes this an environment of previews, one for each pull request.', {
  ifEmpty: 'Write "preview: {}" to turn previews on, or remove the key.',
});

export type PreviewInput = z.infer<typeof previewSchema>;
