export interface S3Backend {
  type: 's3';
  bucket: string;
  /** The object's key, with the workspace's prefix. */
  key: string;
  region?: string;
  profile?: string;
  endpoint?: string;
  usePathStyle?: boolean;
}

/** Where a state is kept. `path` is absolute. */
export type Backend = { type: 'local'; path: string } | S3Backend;

export const MAX_STATE_BYTES = 32 * 2 ** 20;

/** The key under which Terraform's s3 backend stores a workspace's state. */
export function workspaceKey(key: string, workspace?: string, prefix?: string): string {
  if (!workspace || workspace === 'default') return key;
  return `${(prefix || 'env:').replace(/\/$/, '')}/${workspace}/${key}`;
}
