const SERVER = '^apps/server/src/';

const forbid = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });

/** From the bottom up. Each may import only those before it. */
const LAYERS = ['platform', 'domains', 'features', 'api'];

export default {
  forbidden: [
    {
      ...forbid('folder-circle', 'No circle among folders.', { path: '^(apps|libs)/' }, { circular: true }),
      scope: 'folder',
    },
    forbid('file-circle', 'No circle among the files of an app.', { path: '^apps/' }, { circular: true }),
    forbid('lib-imports-app', 'Libs import no app.', { path: '^libs/' }, { path: '^apps/' }),
    forbid(
      'past-package-index',
      'Another app or lib is entered through its #name.',
      { path: '^((?:apps|libs)/[^/]+)/' },
      { path: '^(apps|libs)/', pathNot: '^$1/', dependencyTypesNot: ['aliased'] },
    ),
    ...LAYERS.map((layer, index) =>
      forbid(
        'layer',
        'The server imports one way: api, features, domains, platform.',
        { path: `${SERVER}${layer}/` },
        { path: SERVER, pathNot: `${SERVER}(${LAYERS.slice(0, index + 1).join('|')})/` },
      ),
    ),
    forbid(
      'feature-imports-feature',
      'What two features share belongs in a domain.',
      { path: `${SERVER}features/([^/]+)/` },
      { path: `${SERVER}features/`, pathNot: `${SERVER}features/$1/` },
    ),
    forbid(
      'past-index',
      'The platform, a domain or a feature is entered through its index.ts.',
      { path: `${SERVER}(platform/|api/|(?:domains|features)/[^/]+/|[^/]+$)` },
      { path: `${SERVER}(platform|domains|features|api)/`, pathNot: [`${SERVER}$1`, '/index\\.ts$'] },
    ),
    forbid(
      'impure-run-machine',
      'libs/runs has no database, framework or clock.',
      { path: '^libs/runs/' },
      { pathNot: ['^libs/(runs|contracts|hcl|report|tfstate)/', '^(node:)?crypto$'] },
    ),
  ],
  options: {
    tsConfig: { fileName: 'tsconfig.json' },
    tsPreCompilationDeps: true,
    exclude: ['/generated/', '^dist/'],
    doNotFollow: ['node_modules'],
  },
};
