// The RBAC objects of an identity that can deploy and remove one project's previews, and nothing else.
import type { JsonMap } from '../../base/json.ts';
import type { Connection } from '../../kube/connection.ts';
import type { KubeObject } from '../../objects/object.ts';
import { POD_SECURITY, PREVIEW_KEY, SAFE_LEVELS } from '../../state/preview-record.ts';
import { previewRoleNames } from '../preview/access.ts';
import {
  admissionPolicy,
  assertInstallable,
  EVERY_WRITE,
  isSubjectExpression,
  policyName,
} from './admission-policy.ts';
import { DEPLOY_VERBS } from './deployer-role.ts';
import { accountOf, bindingOf, clusterRole, RBAC, type Subject } from './role.ts';

const READ = ['get', 'list', 'watch'];

/** RBAC cannot limit these writes to some namespaces, so the policy does. No read reaches into a namespace. */
function outsideRules(project: string): JsonMap[] {
  const { inside, outside } = previewRoleNames(project);
  return [
    { apiGroups: [''], resources: ['namespaces'], verbs: [...READ, 'create', 'patch', 'delete'] },
    { apiGroups: [RBAC], resources: ['rolebindings'], verbs: ['create'] },
    { apiGroups: [RBAC], resources: ['clusterroles'], resourceNames: [inside], verbs: ['bind'] },
    { apiGroups: [RBAC], resources: ['clusterrolebindings'], resourceNames: [outside], verbs: ['get'] },
    { apiGroups: ['storage.k8s.io'], resources: ['storageclasses'], verbs: READ },
    { apiGroups: ['scheduling.k8s.io'], resources: ['priorityclasses'], verbs: READ },
    { apiGroups: ['apiextensions.k8s.io'], resources: ['customresourcedefinitions'], verbs: READ },
  ];
}

/** CEL: whether the Namespace in the variable `name` is one of the project's previews. */
function isPreview(name: string, project: string): string {
  const label = `${name}.metadata.?labels[?'${PREVIEW_KEY}'].orValue('')`;
  return `(${name} != null && ${label}.matches('^pr-[0-9]+$') && ${name}.metadata.name == '${project}-' + ${label})`;
}

function confinementPolicy(project: string, subject: Subject): KubeObject[] {
  const { inside } = previewRoleNames(project);
  const ofNamespace = [
    "request.?subResource.orValue('') == ''",
    `(request.operation == 'CREATE' ? ${isPreview('object', project)} : ${isPreview('oldObject', project)})`,
    "(request.operation != 'UPDATE' || object.metadata.labels == oldObject.metadata.labels)",
  ].join(' && ');
  const isNamespace = "request.resource.group == '' && request.resource.resource == 'namespaces'";
  return admissionPolicy(policyName(inside, subject), {
    rule: EVERY_WRITE,
    condition: { name: 'is-previewer', expression: isSubjectExpression(subject) },
    expression: `${isNamespace} ? (${ofNamespace}) : ${isPreview('namespaceObject', project)}`,
    message: `${inside} may only create, fill and delete the namespaces of its previews, ${project}-pr-N`,
  });
}

/** Binds everyone, because the identity can grant its rights in a preview to any account, and then act as that. */
function podSecurityPolicy(project: string): KubeObject[] {
  const { inside } = previewRoleNames(project);
  const label = (key: string, fallback: string): string => `object.metadata.?labels[?'${key}'].orValue('${fallback}')`;
  return admissionPolicy(`${inside}-pod-security`, {
    rule: {
      apiGroups: [''],
      apiVersions: ['*'],
      operations: ['CREATE', 'UPDATE'],
      resources: ['namespaces', 'namespaces/*'],
    },
    condition: {
      name: 'is-preview',
      expression: `${isPreview('object', project)} || ${isPreview('oldObject', project)}`,
    },
    expression: [
      isPreview('object', project),
      `${label(POD_SECURITY, '')} in ${JSON.stringify(SAFE_LEVELS)}`,
      `${label(`${POD_SECURITY}-version`, 'latest')} == 'latest'`,
    ].join(' && '),
    message: `a preview of ${project} must keep its label and enforce the latest Pod Security level baseline or restricted`,
  });
}

/** `project` must be a valid name. The policies come first, so that the identity never has its rights without them. */
export async function previewRole(connection: Connection, project: string, subject: Subject): Promise<KubeObject[]> {
  const { inside, outside } = previewRoleNames(project);
  const confinement = confinementPolicy(project, subject);
  await assertInstallable(connection, confinement, 'treat whoever can open a pull request as an administrator');
  return [
    ...confinement,
    ...podSecurityPolicy(project),
    ...accountOf(subject),
    clusterRole(inside, [{ apiGroups: ['*'], resources: ['*'], verbs: DEPLOY_VERBS }]),
    clusterRole(outside, outsideRules(project)),
    bindingOf(outside, subject),
  ];
}
