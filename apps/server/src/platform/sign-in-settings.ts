import { z } from 'zod';
import { Grant, isPrivateChannel } from '#contracts';

const Pattern = z.string().min(1);

const SignInRule = Grant.extend({
  /** Every claim must match its pattern, or one of several. */
  claims: z
    .record(z.string(), z.union([Pattern, z.array(Pattern).min(1)]))
    .refine(
      (claims) => Object.values(claims).some((patterns) => [patterns].flat().every((each) => /[^*]/.test(each))),
      'must narrow at least one claim, or everyone with an account at the issuer could sign in',
    ),
});
export type SignInRule = z.output<typeof SignInRule>;

const SignInIssuer = z.strictObject({
  /** Goes before the subject in the names of its callers. */
  name: z.string().regex(/^(?!token$)[a-z][a-z\d-]*$/, 'must be lower-case letters, digits and "-", and not "token"'),
  issuer: z.string().refine(isPrivateChannel, 'must be an https:// URL'),
  audience: z.string().min(1),
  nameClaim: z.string().min(1).default('sub'),
  /** People log in here. The audience is then the id of a public client. */
  login: z.strictObject({ scopes: z.array(z.string()).default(['openid', 'email', 'profile']) }).optional(),
  rules: z.array(SignInRule).min(1),
});
export type SignInIssuer = z.output<typeof SignInIssuer>;

export const SignInSettings = z.strictObject({
  issuers: z
    .array(SignInIssuer)
    .refine((all) => areDistinct(all.map(({ name }) => name)), 'must have different names')
    .refine((all) => areDistinct(all.map(({ issuer }) => issuer)), 'must list each issuer once')
    .refine((all) => all.filter(({ login }) => login).length <= 1, 'may have only one with "login"'),
});

function areDistinct(texts: string[]): boolean {
  return new Set(texts).size === texts.length;
}
