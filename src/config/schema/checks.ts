// Policies and freezes. An unknown key in one is an error, since ignoring it could let a deploy through.
import * as z from 'zod/mini';
import { CHANGE_ACTIONS } from '../../contract/documents.ts';
import { ignoresHeader, matching, noted, optional, required } from '../reader/field-notes.ts';

export const kindName = matching(
  /^[A-Z][A-Za-z0-9]*(\.[a-z0-9-]+)*$/,
  'Kind or Kind.group, such as Cluster.postgresql.cnpg.io',
);

const matchSchema = noted(
  z.object({
    kinds: optional(z.array(kindName), 'Each as Kind or Kind.group. Default: every kind.'),
    environments: optional(z.array(required('A name.')), 'Names, in which * stands for any text. Default: all.'),
    actions: optional(z.array(z.enum(CHANGE_ACTIONS)), 'Default: all but delete.'),
  }),
  { strict: true },
);

const policySchema = noted(
  z.object({
    name: required('The name that findings show.'),
    match: optional(matchSchema, 'The changes that the policy judges.'),
    expression: required('A CEL expression that is true when the change is allowed.'),
    message: optional(z.string(), 'What to do about a change that is not allowed.'),
    action: optional(z.enum(['deny', 'warn']), 'Default: deny.'),
  }),
  { strict: true },
);

export const policyList = z.array(policySchema);
export const policies = optional(policyList, 'Rules in CEL that each planned change must pass.');

export const policyFileSchema = noted(z.object({ policies, spec: z.optional(z.object({ policies })) }), {
  ignores: ignoresHeader,
});

const freezeSchema = noted(
  z.object({
    name: required('The name that findings show.'),
    schedule: optional(z.string(), 'When the freeze starts, as five cron fields. Needs duration.'),
    duration: optional(z.string(), 'How long it lasts from each start, such as 63h or 2d15h.'),
    from: optional(z.string(), 'The date or time at which a single freeze starts. Default: it has started.'),
    until: optional(z.string(), 'The date or time at which a single freeze is over.'),
    timeZone: optional(z.string(), 'A name such as Asia/Tokyo. Default: UTC.'),
  }),
  { strict: true },
);

export const freezes = optional(z.array(freezeSchema), 'Times at which nothing may be deployed.');

export type PolicyInput = z.infer<typeof policySchema>;
export type FreezeInput = z.infer<typeof freezeSchema>;
