// Commands load this file with a dynamic import, so that `check` and `--help` start without the Kubernetes client.

export { toYaml } from '../base/yaml/print.ts';
export { selectManifests } from '../config/selection.ts';
export { desiredForApply, desiredForDestroy, desiredForRollback } from '../desired/desired-state.ts';
export { recordOf } from '../desired/rollback.ts';
export { build, fullOrder } from '../engine/commands/build.ts';
export { findDrift } from '../engine/commands/drift.ts';
export { readFleetStatus } from '../engine/commands/fleet-status.ts';
export { planWithoutApplying } from '../engine/commands/plan.ts';
export { plannerRole } from '../engine/commands/planner-role.ts';
export { stateDifferences } from '../engine/commands/state-diff.ts';
export { readStatus } from '../engine/commands/status.ts';
export { READING_STATE, withSession } from '../engine/session/session.ts';
export { fleetStatusMarkdown, fleetStatusText } from '../report/fleet-status.ts';
export { driftMarkdown } from '../report/markdown/drift.ts';
export { planMarkdown } from '../report/markdown/plan.ts';
export { statusMarkdown } from '../report/markdown/status.ts';
export { orderMermaid } from '../report/mermaid.ts';
export { driftText } from '../report/text/drift.ts';
export { planText } from '../report/text/plan.ts';
export { statusText } from '../report/text/status.ts';
export { runDeployment } from './deployment.ts';
