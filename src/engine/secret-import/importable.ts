// Decides whether a live Secret can become a GenesisSecret that renders the same Secret.

import { isUtf8 } from 'node:buffer';
import { isEmptyObject, omitBy } from 'es-toolkit';
import { enumerate } from '../../base/enumerate.ts';
import { TazunaError } from '../../base/errors.ts';
import { dig, mapAt, mapsAt, stringAt } from '../../base/json.ts';
import { directiveAnnotations } from '../../objects/annotations/parse.ts';
import type { KubeObject } from '../../objects/object.ts';
import { OWNER_ANNOTATION, predecessorsOf, RELEASE_NAME } from '../../objects/ownership.ts';
import { COPY_ANNOTATION } from '../../plan/review/masking.ts';
import { registerSensitiveValues } from '../../secrets/redaction/known-secrets.ts';
import { Redactor } from '../../secrets/redaction/redactor.ts';
import { ROLE_LABEL } from '../../state/format.ts';

export interface Importable {
  /** The file's `kubernetesSecret`. */
  output: { name: string; namespace?: string; type?: string; labels?: TextMap; annotations?: TextMap };
  /** By key, in order. */
  values: Map<string, string>;
  /** The marks of Flux and Argo CD, which the file leaves out. With them, that tool could prune the Secret. */
  droppedMarks: string[];
}

type TextMap = Record<string, string>;

/** Secrets in which a program keeps its own records, by type. */
const RECORDS = new Map([
  ['helm.sh/release.v1', "Helm's record of a release"],
  ['kubernetes.io/service-account-token', 'a token that Kubernetes issues'],
  [ROLE_LABEL, "Tazuna's state"],
]);

const GITOPS_MARK = /^(?:\w+\.toolkit\.fluxcd\.io\/name(?:space)?|argocd\.argoproj\.io\/(?:instance|tracking-id))$/;
const KEEP_POLICY = 'helm.sh/resource-policy';

/** What the Secret is, if it is no user's secret and so is skipped. */
export function recordKindOf(secret: KubeObject): string | undefined {
  return RECORDS.get(stringAt(secret, 'type') ?? '');
}

function refuse(reason: string, remedy: string): never {
  throw new TazunaError('secret', reason, { remedy });
}

function refuseIfManaged(secret: KubeObject): void {
  const { [RELEASE_NAME]: release, 'cert-manager.io/certificate-name': certificate } =
    secret.metadata.annotations ?? {};
  const [owner] = mapsAt(secret.metadata, 'ownerReferences');
  if (release) {
    refuse(
      `it belongs to Helm release ${release}`,
      `Give it ${KEEP_POLICY}: keep, take it out of the chart, and then remove its meta.helm.sh annotations.`,
    );
  }
  if (certificate) refuse('cert-manager renews it, and each apply would undo that', 'Deploy its Certificate instead.');
  if (owner) {
    refuse(
      `it belongs to ${owner.kind} ${owner.name}, and would be deleted with it`,
      'If that owner is to go, delete it with `kubectl delete --cascade=orphan` first.',
    );
  }
}

function refuseUnsupportedFields(secret: KubeObject): void {
  const remedy = 'Deploy it from a SOPS file instead.';
  if (secret.immutable === true) refuse('it is immutable, which a GenesisSecret cannot say', remedy);
  if (dig(predecessorsOf(secret, 'tazuna').fields, 'f:metadata', 'f:finalizers')) {
    refuse('it was deployed with finalizers, which a GenesisSecret cannot have', remedy);
  }
  const directives = Object.keys(directiveAnnotations(secret.metadata.annotations) ?? {}).filter(
    (key) => key !== KEEP_POLICY,
  );
  if (directives.length > 0) {
    refuse(`${enumerate(directives)} would change how it is deployed`, 'Remove that annotation from the Secret.');
  }
}

function valuesOf(secret: KubeObject): Map<string, string> {
  const data = Object.entries(mapAt(secret, 'data'))
    .map(([key, encoded]) => ({ key, bytes: Buffer.from(String(encoded ?? ''), 'base64') }))
    .sort((a, b) => (a.key < b.key ? -1 : 1));
  const binary = data.filter(({ bytes }) => !isUtf8(bytes) || bytes.includes(0)).map(({ key }) => key);
  if (binary.length > 0) {
    refuse(
      `1Password's fields hold only text, and the value of ${enumerate(binary)} is binary`,
      'Deploy it from a SOPS file instead.',
    );
  }
  if (data.some(({ key }) => key === '__proto__'))
    refuse('a GenesisSecret cannot have the key __proto__', 'Rename the key.');
  return new Map(data.map(({ key, bytes }) => [key, bytes.toString()]));
}

/** The file is meant to be committed. A label is a name, in which a short value is a coincidence. */
function refuseValuesInMetadata(secret: KubeObject, labels: TextMap, annotations: TextMap): void {
  const own = new Redactor();
  registerSensitiveValues(secret, own);
  const keys = [
    ...Object.entries(labels).filter(([, value]) => own.name(value) !== value),
    ...Object.entries(annotations).filter(([, value]) => own.holdsSecret(value)),
  ].map(([key]) => key);
  if (keys.length === 0) return;
  refuse(
    `the file would show one of its values, in ${enumerate(keys)}`,
    'Remove that label or annotation from the Secret.',
  );
}

/** Throws the reason if the Secret would not come back as it is. */
export function importableOf(secret: KubeObject): Importable {
  refuseIfManaged(secret);
  refuseUnsupportedFields(secret);
  const values = valuesOf(secret);
  const { name, namespace, labels: liveLabels = {}, annotations: liveAnnotations = {} } = secret.metadata;
  const isLeftOut = (key: string): boolean =>
    key === OWNER_ANNOTATION || COPY_ANNOTATION.test(key) || GITOPS_MARK.test(key);
  const kept = (map: TextMap): TextMap => Object.fromEntries(Object.entries(map).filter(([key]) => !isLeftOut(key)));
  const [labels, annotations] = [kept(liveLabels), kept(liveAnnotations)];
  refuseValuesInMetadata(secret, labels, annotations);
  return {
    output: { name, namespace, type: stringAt(secret, 'type'), ...omitBy({ labels, annotations }, isEmptyObject) },
    values,
    droppedMarks: Object.keys({ ...liveLabels, ...liveAnnotations }).filter((key) => GITOPS_MARK.test(key)),
  };
}
