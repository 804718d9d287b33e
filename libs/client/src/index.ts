// What `stackd/client` exports. Users' programs depend on every name here.
export { ConnectionError, isFinal, isProblem, ProblemError, StackdClient } from '#contracts';
export type {
  ComponentPlan,
  Deployment,
  Diagnostic,
  Job,
  Outputs,
  ProblemCode,
  ResourceChange,
  RoundPlan,
  Run,
  RunEvent,
  RunStatus,
  RunSummary,
  Stack,
  StartRuns,
  StoredResource,
} from '#contracts';
export { packUpload } from '#sources';
