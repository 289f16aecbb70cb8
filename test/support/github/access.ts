export type Scope = 'contents' | 'pull-requests' | 'issues' | 'statuses' | 'deployments';

/** As in a workflow's `permissions`: a scope that is not named is `none`. */
export type Permissions = Partial<Record<Scope, 'read' | 'write'>>;

export const ALL_PERMISSIONS: Permissions = {
  contents: 'read',
  'pull-requests': 'write',
  issues: 'write',
  statuses: 'write',
  deployments: 'write',
};

/** What a run for a fork's pull request gets. */
export const READ_ONLY: Permissions = {
  contents: 'read',
  'pull-requests': 'read',
  issues: 'read',
  statuses: 'read',
  deployments: 'read',
};

export interface Caller {
  login: string;
  permissions: Permissions;
}

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function demand({ permissions }: Caller, scope: Scope, level: 'read' | 'write'): void {
  if (permissions[scope] === 'write' || permissions[scope] === level) return;
  throw new ApiError(403, 'Resource not accessible by integration');
}
