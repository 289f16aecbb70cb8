/** Where a tazuna.yaml is. State stores it, to tell apart two files that use one state namespace. */
export interface FileLocation {
  /** From the top of the repository, with `/`. Absolute for a file that is in no repository. */
  path: string;
  /** `owner/name` in lower case, with no host, user or password. */
  repository?: string;
  /** GitHub's number for the repository, which a rename or transfer keeps. */
  repositoryId?: string;
  /** Identifies a repository that has no remote. */
  firstCommit?: string;
}

/** The file that applied a manifest. */
export interface Origin extends FileLocation {
  /** The included file that listed the manifest, relative to the root file's directory. */
  include?: string;
}

/** As messages print it, and as `metadata.movedFrom` takes it: `acme/shop:k8s/tazuna.yaml`. */
export function describeLocation(location: FileLocation | undefined): string {
  if (!location) return 'unknown';
  const repository = location.repository ?? location.firstCommit?.slice(0, 7);
  return repository ? `${repository}:${location.path}` : location.path;
}
