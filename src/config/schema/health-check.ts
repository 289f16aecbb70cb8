import * as z from 'zod/mini';
import { matching, optional, required } from '../reader/field-notes.ts';

export const healthCheckSchema = z.object({
  apiVersion: matching(/^([a-z0-9.-]+\/[a-z0-9]+|v1)$/, 'a group and a version, such as example.com/v1'),
  kind: optional(z.string(), 'Default: every kind of the group.'),
  current: required('A CEL expression that is true when the object is healthy.'),
  inProgress: optional(z.string(), 'A CEL expression that is true while the wait must go on. It is tried first.'),
  failed: optional(z.string(), 'A CEL expression that is true when the object has failed for good.'),
});

export type HealthCheckInput = z.infer<typeof healthCheckSchema>;
