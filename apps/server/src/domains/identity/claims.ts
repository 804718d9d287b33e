import { z } from 'zod';

/** What an identity token says. The names are HCP Terraform's, apart from `terraform_component`. */
export const Claims = z.object({
  iss: z.string(),
  sub: z.string(),
  aud: z.union([z.string(), z.array(z.string())]),
  jti: z.string(),
  iat: z.number(),
  nbf: z.number(),
  exp: z.number(),
  terraform_operation: z.enum(['plan', 'apply']),
  terraform_organization_id: z.string(),
  terraform_organization_name: z.string(),
  terraform_project_id: z.string(),
  terraform_project_name: z.string(),
  terraform_stack_id: z.string(),
  terraform_stack_name: z.string(),
  terraform_stack_deployment_name: z.string(),
  terraform_component: z.string(),
  terraform_run_id: z.string(),
  terraform_plan_id: z.string(),
});
export type Claims = z.infer<typeof Claims>;
