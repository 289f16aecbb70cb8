import * as z from 'zod/mini';
import { GOVERNANCE_MODES, UPGRADE_ROWS, UPGRADE_VERBS } from '../../contract/upgrade-policy.ts';
import { matching, noted, optional } from '../reader/field-notes.ts';

const acceptanceSchema = z.object({
  row: noted(z.enum(UPGRADE_ROWS), { description: 'The rule that holds the change.' }),
  object: optional(matching(/^[^/\s]+\/[^/]+$/, 'Kind/name'), 'Kind/name. Default: any object.', {
    ifEmpty: 'Write Kind/name, or remove the key to accept the change in any object.',
  }),
  item: optional(z.string(), 'The variable, key, port or field. Default: any.', {
    ifEmpty: 'Name the item, or remove the key to accept the change in any.',
  }),
});

const verbsSchema = noted(z.array(z.enum(UPGRADE_VERBS)), { ifEmpty: 'List its verbs, or write [] for none.' });

export const upgradePolicySchema = z.object({
  governanceMode: optional(z.enum(GOVERNANCE_MODES), 'How components reach each other. Default: kubernetes-native.'),
  fallbackStorageClass: optional(z.string(), 'For new claims whose storage class the cluster lacks.'),
  select: optional(z.array(z.string()), 'The components to upgrade. Default: all.', {
    ifEmpty: 'List components, write [] for none, or remove the key for all.',
  }),
  components: optional(
    z.record(z.string(), z.object({ connectsTo: optional(z.array(z.string()), 'The components that it uses.') })),
    'Dependencies between components, for charts that cannot be annotated.',
  ),
  rules: optional(
    z.partialRecord(z.enum(UPGRADE_ROWS), verbsSchema),
    'What an upgrade may do, in place of the default.',
  ),
  accept: optional(z.array(acceptanceSchema), 'Held changes to let through.'),
});

export type UpgradePolicyInput = z.infer<typeof upgradePolicySchema>;
