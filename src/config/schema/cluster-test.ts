import * as z from 'zod/mini';
import { blocksChosenBy, noted, optional, required } from '../reader/field-notes.ts';

const subject = {
  resource: noted(z.object({ apiVersion: required('Such as apps/v1.'), kind: required('Such as Deployment.') }), {
    description: 'The apiVersion and kind of the object.',
  }),
  namespace: optional(z.string(), 'Leave it out for a cluster-scoped object.'),
  name: required("The object's name."),
};

export const testSchema = noted(
  z.object({
    type: noted(z.enum(['WaitUntil', 'ExistNonExist']), { description: 'WaitUntil or ExistNonExist.' }),
    timeoutSeconds: optional(z.int(), "Deadline for the whole test. Default: the run's timeout."),
    intervalSeconds: optional(z.int(), 'Pause after each attempt. Default: 2.'),
    minConsecutiveSuccessCount: optional(z.int(), 'Successes in a row that pass the test. Default: 1.'),
    minConsecutiveFailureCount: optional(z.int(), 'Failures in a row that fail the test before its deadline.'),
    waitUntil: optional(
      z.object({ ...subject, condition: required('A CEL expression over `object` that must become true.') }),
      'The object and condition of a WaitUntil test.',
    ),
    existNonExist: optional(
      z.object({ ...subject, shouldExist: optional(z.boolean(), 'Whether the object must exist. Default: false.') }),
      'The object of an ExistNonExist test.',
    ),
  }),
  { ignores: blocksChosenBy('type', { WaitUntil: ['waitUntil'], ExistNonExist: ['existNonExist'] }) },
);

export type TestInput = z.infer<typeof testSchema>;
