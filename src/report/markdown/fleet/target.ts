import type { ErrorReport } from '../../../base/errors.ts';
import type { PlanDocument } from '../../../contract/documents.ts';
import type { PlanContent } from '../plan-content.ts';
import type { Named } from './names.ts';

/** A target with neither a plan nor an error was not compared with its cluster. */
export interface ViewedTarget extends Named {
  plan?: PlanDocument;
  error?: ErrorReport;
  /** The names of the targets that it waits for. */
  after: string[];
  soakMs?: number;
  /** The namespace that a placeholder stands for in its plan. */
  namespace?: string;
}

export interface PlannedTarget extends ViewedTarget {
  plan: PlanDocument;
  content: PlanContent;
}
