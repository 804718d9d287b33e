import { createRemoteJWKSet, jwtVerify } from 'jose';
import { startRelay } from '../../support/relay.js';

interface Trusted {
  issuer: string;
  /** Where the issuer's keys are really served. */
  servedAt: string;
}

/**
 * Stands before moto, which grants any role to any token. This grants one only as the role's trust policy in moto says,
 * to a token that the issuer's keys verify, and notes the role behind every other call.
 */
export async function startSts(motoUrl: string, { issuer, servedAt }: Trusted) {
  const keys = createRemoteJWKSet(new URL(`${servedAt}/.well-known/jwks.json`));
  const host = new URL(issuer).host;
  const sessions = new Map<string, string>();
  const grants: { role: string; token: string }[] = [];
  const calls: { role?: string; action: string }[] = [];

  async function check(role: string, token: string) {
    const { payload } = await jwtVerify(token, keys, { issuer, algorithms: ['RS256'] });
    const [{ Principal, Condition }] = (await trustPolicyOf(motoUrl, role)).Statement;
    const { [`${host}:aud`]: aud, [`${host}:sub`]: sub } = Condition.StringEquals;
    if (!Principal.Federated.endsWith(`:oidc-provider/${host}`)) throw new Error('Wrong issuer');
    if (aud !== payload.aud) throw new Error('Wrong audience');
    if (sub !== payload.sub) throw new Error('Wrong subject');
  }

  const relay = await startRelay(motoUrl, async ({ headers }, body, forward) => {
    const form = new URLSearchParams(body);
    const action = form.get('Action') ?? String(headers['x-amz-target']).split('.').at(-1)!;
    if (action !== 'AssumeRoleWithWebIdentity') {
      calls.push({ action, role: sessions.get(/Credential=(\w+)/.exec(headers.authorization ?? '')?.[1] ?? '') });
      return forward();
    }
    const [role, token] = [form.get('RoleArn')!.split('/').at(-1)!, form.get('WebIdentityToken')!];
    const refusal = await check(role, token).catch((error) => error.message);
    if (refusal) {
      const error = `<Error><Code>AccessDenied</Code><Message>${refusal}</Message></Error>`;
      return { status: 403, body: `<ErrorResponse>${error}</ErrorResponse>` };
    }
    const answer = await forward();
    sessions.set(element('AccessKeyId', answer.body), role);
    grants.push({ role, token });
    return answer;
  });

  return {
    ...relay,
    grants,
    calls,
    async assume(role: string, token: string) {
      const request = { Action: 'AssumeRoleWithWebIdentity', RoleArn: `role/${role}`, WebIdentityToken: token };
      return element(
        'Message',
        await (await fetch(relay.url, { method: 'POST', body: new URLSearchParams(request) })).text(),
      );
    },
  };
}

async function trustPolicyOf(motoUrl: string, role: string) {
  const reply = await fetch(motoUrl, {
    method: 'POST',
    // moto tells services apart by the signature's scope.
    headers: { authorization: 'AWS4-HMAC-SHA256 Credential=testing/20250101/us-east-1/iam/aws4_request' },
    body: new URLSearchParams({ Action: 'GetRole', RoleName: role, Version: '2010-05-08' }),
  });
  return JSON.parse(decodeURIComponent(element('AssumeRolePolicyDocument', await reply.text())));
}

function element(name: string, xml: string) {
  const text = new RegExp(`<${name}>(.*?)</${name}>`, 's').exec(xml)?.[1];
  if (text === undefined) throw new Error(`No ${name} in ${xml}`);
  return text;
}
