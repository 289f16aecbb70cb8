# Policies to start from: pass this file as `policy-file`, or copy entries into `spec.policies`. See docs/checks.md.
#
# In the first three, `pod` is the pod spec, which a Pod, a CronJob and the other workloads each keep in another place.
policies:
  - name: pinned-images
    match:
      kinds: &workloads
        - Pod
        - Deployment.apps
        - StatefulSet.apps
        - DaemonSet.apps
        - ReplicaSet.apps
        - Job.batch
        - CronJob.batch
    expression: >-
      cel.bind(pod, object.spec.?jobTemplate.orValue(object).spec.?template.orValue(object).spec,
        [pod.containers, pod.?initContainers.orValue([])].all(containers, containers.all(c,
          c.image.contains('@sha256:') || (c.image.matches(':[^:/]+$') && !c.image.endsWith(':latest')))))
    message: Give every image a digest, or a tag other than latest.

  - name: resource-requests
    match:
      kinds: *workloads
    expression: >-
      cel.bind(pod, object.spec.?jobTemplate.orValue(object).spec.?template.orValue(object).spec,
        pod.containers.all(c, ['cpu', 'memory'].all(name,
          quantity(c.?resources.?requests[?name].orValue('0')).isGreaterThan(quantity('0')))))
    message: Set resources.requests.cpu and resources.requests.memory for every container.

  - name: no-privileged-pods
    match:
      kinds: *workloads
    expression: >-
      cel.bind(pod, object.spec.?jobTemplate.orValue(object).spec.?template.orValue(object).spec,
        [pod.containers, pod.?initContainers.orValue([])].all(containers, containers.all(c,
          !c.?securityContext.?privileged.orValue(false))))
    message: Remove securityContext.privileged, and add only the capabilities that the container needs.

  # Each edit of a ConfigMap or Secret that kustomize generates deletes the old one, whose name ends in a hash.
  - name: no-deletion-in-production
    match:
      environments: [prod*]
      actions: [delete]
    expression: >-
      oldObject.kind in ['ConfigMap', 'Secret'] && oldObject.metadata.name.matches('-[2456789bcdfghkmt]{10}$')
    message: Keep the object, or have it deleted in a run with an override reason.
