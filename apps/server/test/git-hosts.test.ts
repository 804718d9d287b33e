import { describe, expect, it } from 'vitest';
import { ConnectGit } from '#contracts';
import { failureOf, serve } from '../../../libs/sources/test/support.js';
import { locate } from '../src/features/git/check-repository.js';
import { repositoryOf } from '../src/features/git/tracked-refs.js';
import { touches } from '../src/features/git/touches.js';

const access = { fetch, signal: new AbortController().signal };
const token = { token: 'token' };
const at = (host: string, apiUrl: string) =>
  repositoryOf({ host, apiUrl, repository: `${apiUrl}/acme/infra` }, token, access);
const request = (fields: object) => ConnectGit.parse({ token: 'token', ...fields });

describe('the address of a repository', () => {
  it.each([
    ['https://GitHub.com/acme/infra.git/', undefined, 'https://api.github.com'],
    ['https://acme.ghe.com/acme/infra', 'github', 'https://api.acme.ghe.com'],
    ['https://git.example.com:8443/acme/infra', 'github', 'https://git.example.com:8443/api/v3'],
    ['https://gitlab.com/acme/team/infra', undefined, 'https://gitlab.com/api/v4'],
  ])('%s leads to its own host’s API', (repository, host, apiUrl) => {
    expect(locate(request({ repository, host })).apiUrl).toBe(apiUrl);
  });

  it.each([
    ['http://git.example.com/acme/infra', /must be an https/],
    ['git@github.com:acme/infra.git', /must be an https/],
    ['https://user:password@github.com/acme/infra', /no credentials/],
    ['https://github.com/acme', /OWNER\/NAME/],
    ['https://github.com/acme/infra/tree/main', /OWNER\/NAME/],
  ])('%s is refused', (repository, message) => {
    expect(() => locate(request({ repository }))).toThrow(message);
  });

  it('leaves out the path that a self-hosted GitLab lives under', async () => {
    const { url, requests } = await serve((_, response) => response.end('{"default_branch":"main"}'));
    const location = { host: 'gitlab', repository: `${url}/code/acme/infra`, apiUrl: `${url}/code/api/v4` };
    await (await repositoryOf(location, token, access)).defaultBranch();
    expect(requests[0]!.url).toBe('/code/api/v4/projects/acme%2Finfra');
  });
});

describe.each(['github', 'gitlab'])('the API of %s', (host) => {
  it.each([
    [403, { 'retry-after': '120' }, '', 120],
    [403, {}, 'You have exceeded a secondary rate limit', 60],
    [429, { 'retry-after': '999999' }, '', 3600],
    [429, { 'ratelimit-remaining': '0', 'ratelimit-reset': '1' }, '', 1],
    [403, { 'x-ratelimit-remaining': '4000' }, 'Resource not accessible', undefined],
  ])('that answers %i with %j and "%s" is left alone for %s seconds', async (status, headers, message, seconds) => {
    const { url } = await serve((_, response) => response.writeHead(status, headers).end(JSON.stringify({ message })));
    const start = Date.now();
    const { until } = await failureOf((await at(host, url)).defaultBranch());
    if (seconds === undefined) expect(until).toBeUndefined();
    else expect(until - seconds * 1000).toSatisfy((askedAt: number) => askedAt >= start && askedAt <= Date.now());
  });

  it('gets the token at no other address that a link or a redirect names', async () => {
    const other = await serve((_, response) => response.end('[]'));
    const { url } = await serve(({ url: path }, response) => {
      if (/[?&]page=2/.test(path!)) response.writeHead(301, { location: other.url }).end();
      else response.writeHead(200, { link: `<${other.url}/list?page=2>; rel="next"`, 'x-next-page': '2' }).end('[]');
    });
    const pages = (await at(host, url)).changedFiles(1);
    expect(await failureOf(pages[Symbol.asyncIterator]().next())).toMatchObject({ status: 301 });
    expect(other.requests).toEqual([]);
  });
});

describe('a changed file', () => {
  it.each([
    ['stacks/shop/main.tfcomponent.hcl', true],
    ['stacks/shop-2/main.tfcomponent.hcl', false],
    ['vendor', true],
    ['stacks/.terraformignore', true],
    ['docs/.terraformignore', false],
    ['README.md', false],
  ])('%s touches the stack: %s', (file, expected) => {
    expect(touches(file, ['stacks/shop', 'vendor/net'])).toBe(expected);
  });
});
