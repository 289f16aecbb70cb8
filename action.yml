name: Tazuna
description: Deploy to Kubernetes from GitHub. Plan on the pull request, apply what was reviewed on merge.
branding:
  icon: anchor
  color: blue

inputs:
  command:
    description: "`auto` chooses by event. Or `check`, `plan`, `apply`, `drift`, `rollback`, `destroy`, `preview`."
    default: auto
  file:
    description: Path of the project's file. Several projects go on separate lines, which may be globs.
    default: tazuna.yaml
  environment:
    description: The entry of `spec.environments` to use.
  environments:
    description: Entries of `spec.environments` to plan or deploy in one step, as names or globs, separated by commas or lines. `!GLOB` leaves some out.
  max-parallel:
    description: With `environments` or several files, how many targets are planned or deployed at once. A target is one file in one environment.
    default: "4"
  tags:
    description: Select manifests by tag, separated by commas or lines.
  only:
    description: Select manifests by name, separated by commas or lines. For `rollback`, the one manifest to roll back.
  images:
    description: Images that CI built, as `NAME=REF`, separated by commas or lines. Set it for the plan and the apply alike.
  kubeconfig:
    description: A kubeconfig as YAML, as base64 or by path. Without it, the runner's is used.
  context:
    description: The kubeconfig context. Without it, the current one is used.
  secret-key:
    description: The key of encrypted chart values, as in `NELM_SECRET_KEY`.
  deploy-branch:
    description: Under `auto`, only this branch applies. Without it, the default branch does.
  prune:
    description: Delete objects that the source no longer has.
    default: "true"
  force-adoption:
    description: Take objects that belong to another project or Helm release.
    default: "false"
  skip-uninstall-hooks:
    description: Do not run uninstall hooks, in a `destroy` or when a manifest that left the file is pruned.
    default: "false"
  auto-rollback:
    description: Roll a manifest back when its deploy fails.
    default: "false"
  timeout:
    description: The deadline of an apply, rollback or destroy, such as `10m`.
  revision:
    description: For `rollback`, the revision to return to. Without it, the previous successful one.
  require-reviewed-plan:
    description: Refuse any change that no merged pull request's plan showed.
    default: "true"
  required-approvals:
    description: How many people with write access must approve a pull request after its plan is shown.
    default: "0"
  destructive-label:
    description: The pull request label that allows the destructive changes in its plan.
    default: tazuna:allow-destructive
  policy-file:
    description: A file of further policies, such as one in a checkout of a central repository. Several go on separate lines.
  plan-digest:
    description: Apply only the plan with this digest, in place of a pull request's review and approvals.
  override-reason:
    description: On `workflow_dispatch` only. Deploys without a reviewed plan, approvals or the label, even an older commit or one that a check denies. The reason is recorded with the actor.
  comment:
    description: Comment on pull requests and keep the drift issue. The plan comment is the record of what was reviewed.
    default: "true"
  deployment:
    description: Record a GitHub deployment. `true` names it after `environment`; any other text but `false` is the name.
    default: "false"
  instance:
    description: A name that tells apart jobs which differ only in their cluster. It becomes part of the commit status's name.
    default: ${{ toJSON(matrix) }}
  github-token:
    description: The token for GitHub's API. It reaches neither the engine nor a renderer.
    default: ${{ github.token }}
  kustomize-version:
    description: Install this version of kustomize, whatever the runner has.
  helm-version:
    description: Install this version of Helm, whatever the runner has.
  helmfile-version:
    description: Install this version of helmfile, whatever the runner has.
  oras-version:
    description: Install this version of oras, whatever the runner has.
  sops-version:
    description: Install this version of sops, whatever the runner has.
  tools-mirror:
    description: Base URL from which to download tools in place of their publishers' sites.
  otlp-endpoint:
    description: Send OpenTelemetry traces to this OTLP/gRPC collector, as `HOST:PORT`, or `https://HOST:PORT` for TLS.

outputs:
  has-changes:
    description: "`true` when the plan has changes, or the cluster has drifted."
  plan-digest:
    description: The digest of the plan, for the `plan-digest` input.
  plan-file:
    description: Path of the whole plan as JSON. It holds no secret.
  summary:
    description: The counts `create`, `update`, `recreate`, `delete` and `unchanged`, as JSON.
  held:
    description: The selected manifests that are held after a rollback, and so do not run this commit, as a JSON list.
  targets:
    description: With `environments` or several files, a JSON list of each target's `file`, `environment`, `outcome`, `hasChanges`, `summary` and `digest`.
  comment-url:
    description: The comment or drift issue that this run wrote.
  preview-namespace:
    description: For `preview`, the namespace that the pull request was deployed to.
  preview-url:
    description: For `preview`, the `url` of the environment's `preview` block.
  applied:
    description: "`true` when an apply, rollback or destroy succeeded."

runs:
  using: node24
  main: dist/action.js
  post: dist/action-post.js
