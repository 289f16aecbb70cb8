// Where each renderer's publisher puts its releases.
import type { InstallableTool } from '../workflow/inputs.ts';

/** The versions that the test suite runs. */
export const DEFAULT_VERSIONS: Record<InstallableTool, string> = {
  kustomize: '5.8.1',
  helm: '4.2.0',
  helmfile: '1.5.2',
  oras: '1.2.3',
  sops: '3.13.1',
};

interface Platform {
  os: 'linux' | 'darwin';
  arch: 'amd64' | 'arm64';
}

interface Release {
  origin: string;
  /** The URL path, with a final slash, that holds `archive` and `checksums`. */
  folder: string;
  archive: string;
  checksums: string;
  /** The program's path inside the archive. Absent if the download is the program itself. */
  program?: string;
}

const GITHUB = 'https://github.com';

/** Undefined where no release is installed automatically. */
export function platformOf(os: NodeJS.Platform, arch: string): Platform | undefined {
  if ((os !== 'linux' && os !== 'darwin') || (arch !== 'x64' && arch !== 'arm64')) return undefined;
  return { os, arch: arch === 'x64' ? 'amd64' : arch };
}

/** `version` has no leading `v`. */
export function releaseOf(tool: InstallableTool, version: string, { os, arch }: Platform): Release {
  switch (tool) {
    case 'helm': {
      const archive = `helm-v${version}-${os}-${arch}.tar.gz`;
      const checksums = `${archive}.sha256sum`;
      return { origin: 'https://get.helm.sh', folder: '/', archive, checksums, program: `${os}-${arch}/helm` };
    }
    case 'kustomize':
      return {
        origin: GITHUB,
        folder: `/kubernetes-sigs/kustomize/releases/download/kustomize/v${version}/`,
        archive: `kustomize_v${version}_${os}_${arch}.tar.gz`,
        checksums: 'checksums.txt',
        program: tool,
      };
    case 'sops':
      return {
        origin: GITHUB,
        folder: `/getsops/sops/releases/download/v${version}/`,
        archive: `sops-v${version}.${os}.${arch}`,
        checksums: `sops-v${version}.checksums.txt`,
      };
    case 'helmfile':
    case 'oras':
      return {
        origin: GITHUB,
        folder: `/${tool === 'oras' ? 'oras-project' : tool}/${tool}/releases/download/v${version}/`,
        archive: `${tool}_${version}_${os}_${arch}.tar.gz`,
        checksums: `${tool}_${version}_checksums.txt`,
        program: tool,
      };
  }
}
