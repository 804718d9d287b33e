/**
 * What the compiler and the worker agree on about a generated root module. Saved plans and `path.module` depend on
 * these names, so they never change.
 */
export const ROOT_MODULE = {
  /** Where a job's sources have the upload. Modules write to places such as `${path.module}/../../../tmp`. */
  upload: '1/2/3/4/5/6/upload',
  /** The root module's folder, directly inside the stack's folder. The engine runs there. */
  folder: '.stackd',
  /** The name of the `module` block around the component's module. */
  call: 'component',
  /** Read at apply for the upstream values that were unknown at plan. */
  lateFile: 'late.tftpl',
  /** Outputs of the root module that start with this are stackd's own, not the component's. */
  ownOutputPrefix: '_stackd_',
  /** A sensitive output that records the component's non-ephemeral inputs. */
  inputsOutput: '_stackd_inputs',
  /** The same inputs for a plan's JSON, since that record is unknown as a whole if any of them is. */
  variablesOutput: '_stackd_variables',
  /** Outputs that start with this give the worker the sensitive values that the engine computed, to redact them. */
  secretOutputPrefix: '_stackd_secret_',
} as const;
