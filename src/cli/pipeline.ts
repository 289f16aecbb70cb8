// All that the cluster commands use, behind one dynamic import: `check` and `--help` start without it.
export { selectManifests } from '../config/selection.ts';
export { build, fullOrder } from '../engine/build.ts';
export { findDrift } from '../engine/drift.ts';
export { applyGoal, destroyGoal, rollbackGoal } from '../engine/goal.ts';
export { plannerRole } from '../engine/planner-role.ts';
export { makePlan } from '../engine/planning.ts';
export { readReviewFile } from '../engine/review-file.ts';
export { READING_STATE, withSite } from '../engine/site.ts';
export { stateDifferences } from '../engine/state-diff.ts';
export { readStatus } from '../engine/status.ts';
export { recordOf } from '../engine/stored-intents.ts';
export { toYaml } from '../model/yaml-print.ts';
export { driftMarkdown, statusMarkdown } from '../report/markdown/cluster.ts';
export { planMarkdown } from '../report/markdown/plan.ts';
export { orderMermaid } from '../report/mermaid.ts';
export { driftText, statusText } from '../report/text/cluster.ts';
export { planText } from '../report/text/plan.ts';
export { runDeployment } from './deployment.ts';
