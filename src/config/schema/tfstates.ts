import * as z from 'zod/mini';
import { matching, noted, optional, required } from '../reader/field-notes.ts';

const s3Schema = z.object({
  bucket: required("The bucket, as in Terraform's s3 backend."),
  key: required("The key, as in Terraform's s3 backend: without the workspace."),
  region: optional(z.string(), "Default: the AWS SDK's, such as AWS_REGION."),
  profile: optional(z.string(), "A profile of the AWS configuration files. Default: the SDK's credential chain."),
  endpoint: optional(matching(/^https?:\/\/\S+$/, 'a URL such as https://s3.example.com'), 'An S3-compatible server.'),
  usePathStyle: optional(z.boolean(), 'Put the bucket in the path, and not in the host name. Default: false.'),
  workspace: optional(z.string(), "Terraform's workspace. Default: default."),
  workspaceKeyPrefix: optional(z.string(), 'What the keys of other workspaces start with. Default: "env:".'),
});

const tfstateSchema = z.object({
  name: required('The name that templates, providers and helmfile vars use.'),
  backend: noted(
    z.object({
      type: noted(z.enum(['local', 's3']), { description: 'local or s3.' }),
      local: optional(
        z.object({ path: required('The state file: absolute, or relative to the root file.') }),
        'Options of type: local.',
      ),
      s3: optional(s3Schema, 'Options of type: s3.'),
    }),
    { description: 'Where the state is kept.' },
  ),
});

export const tfstates = optional(z.array(tfstateSchema), 'The Terraform states that values are read from.');

export const tfstateSource = required('A name from spec.tfstates.');

export type TfstateInput = z.infer<typeof tfstateSchema>;
