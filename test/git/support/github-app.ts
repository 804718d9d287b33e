import { generateKeyPairSync, randomBytes, verify } from 'node:crypto';
import { githubAs, REPO } from './github.js';
import { NOT_FOUND, type Dialect, type Reply } from './stand-in.js';

type Permissions = Record<string, string>;

const ID = 4711;
const TOKENS = 'POST /api/v3/app/installations/55/access_tokens';
const APP_ROUTES = ['GET /api/v3/app', `GET ${REPO}/installation`, TOKENS];
/** What an installation's token needs for a route. The first match counts, and no other route takes such a token. */
const NEEDS: [RegExp, string, string][] = [
  [/^GIT$|\/git\/ref\//, 'contents', 'read'],
  [/\/statuses\//, 'statuses', 'write'],
  [/^GET .*\/(pulls|issues)\//, 'pull_requests', 'read'],
  [/\/issues\//, 'pull_requests', 'write'],
  [/\/infra$/, 'metadata', 'read'],
];

const grants = (held: Permissions, name: string, level: string) => [level, 'write'].includes(held[name]!);
const refused = (status: number, message: string): Reply => ({ status, json: { message } });

/** In PKCS #1, as GitHub hands it out. */
export const newPrivateKey = () =>
  generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ type: 'pkcs1', format: 'pem' }).toString();

/** GitHub Enterprise Server with an app that is installed for more than stackd needs. It takes no personal token. */
export function githubApp(privateKey: string) {
  const base = githubAs('deployer[bot]');
  const installation = {
    exists: true,
    permissions: { contents: 'write', statuses: 'write', pull_requests: 'write', secrets: 'write' } as Permissions,
    tokens: new Map<string, { repositories?: string[]; permissions: Permissions }>(),
  };

  function isAppToken(jwt: string) {
    const [header, claims = '', signature = ''] = jwt.split('.');
    if (!verify('sha256', Buffer.from(`${header}.${claims}`), privateKey, Buffer.from(signature, 'base64url')))
      return false;
    const { iss, iat, exp } = JSON.parse(Buffer.from(claims, 'base64url').toString());
    const now = Date.now() / 1000;
    return Number(iss) === ID && iat <= now && exp > now && exp <= now + 600;
  }

  function refusal(route: string, credential: string) {
    if (APP_ROUTES.includes(route))
      return isAppToken(credential) ? undefined : refused(401, 'A JSON web token could not be decoded');
    const token = installation.tokens.get(credential);
    if (!token) return refused(401, 'Bad credentials');
    const need = NEEDS.find(([pattern]) => pattern.test(route));
    const isAllowed = need && grants({ metadata: 'read', ...token.permissions }, need[1], need[2]);
    return isAllowed ? undefined : refused(403, 'Resource not accessible by integration');
  }

  const dialect: Dialect = {
    ...base,
    app: { credentials: { app: { id: ID, privateKey } }, refusal },
    routes: (state) => ({
      ...base.routes(state),
      'GET /api/v3/app': () => ({ json: { id: ID, slug: 'deployer' } }),
      [`GET ${REPO}/installation`]: () => (installation.exists ? { json: { id: 55, app_id: ID } } : NOT_FOUND),
      [TOKENS]: ({ repositories, permissions = installation.permissions }) => {
        if (
          !Object.entries<string>(permissions).every(([name, level]) => grants(installation.permissions, name, level))
        )
          return refused(422, 'The permissions requested are not granted to this installation.');
        const token = `ghs_${randomBytes(18).toString('hex')}`;
        installation.tokens.set(token, { repositories, permissions });
        const expires_at = new Date(Date.now() + 3_600_000).toISOString();
        return { status: 201, json: { token, expires_at, permissions } };
      },
    }),
  };
  return { id: ID, dialect, installation };
}
