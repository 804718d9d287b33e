import type { ReactNode } from 'react';
import { Link, Redirect, Route, Switch } from 'wouter';
import { AuditPage } from './pages/audit-page.js';
import { ConfigurationPage } from './pages/configuration-page.js';
import { DeploymentPage } from './pages/deployment-page.js';
import { PoliciesPage, PolicyPage } from './pages/policies-page.js';
import { RunPage } from './pages/run-page.js';
import { RunsPage } from './pages/runs-page.js';
import { StackPage } from './pages/stack-page.js';
import { StacksPage } from './pages/stacks-page.js';
import { WorkersPage } from './pages/workers-page.js';
import { SignedIn } from './session/signed-in.js';
import { Shell } from './shell/shell.js';
import { Page } from './ui/page.js';
import { Empty } from './ui/states.js';

/** The server lists the first segment of each of these paths, in serve-console.ts. */
export function App(): ReactNode {
  return (
    <SignedIn>
      <Shell>
        <Switch>
          <Route path="/stacks" component={StacksPage} />
          <Route path="/stacks/:stack">{({ stack }) => <StackPage key={stack} name={stack} />}</Route>
          <Route path="/stacks/:stack/deployments/:deployment/:tab?">
            {({ stack, deployment, tab }) => (
              <DeploymentPage key={`${stack}/${deployment}`} name={{ stack, deployment }} tab={tab} />
            )}
          </Route>
          <Route path="/stacks/:stack/configurations/:id">
            {({ stack, id }) => <ConfigurationPage key={id} name={{ stack, id }} />}
          </Route>
          <Route path="/runs" component={RunsPage} />
          <Route path="/runs/:id/:tab?">{({ id, tab }) => <RunPage key={id} id={id} tab={tab} />}</Route>
          <Route path="/policies" component={PoliciesPage} />
          <Route path="/policies/:name">{({ name }) => <PolicyPage key={name} name={name} />}</Route>
          <Route path="/workers" component={WorkersPage} />
          <Route path="/audit" component={AuditPage} />
          <Route path={/^\/(sign-in)?$/}>
            <Redirect to="/stacks" replace />
          </Route>
          <Route component={NoSuchPage} />
        </Switch>
      </Shell>
    </SignedIn>
  );
}

function NoSuchPage(): ReactNode {
  return (
    <Page title="Page not found">
      <Empty title="There is no such page">
        Check the link, or start from the <Link href="/stacks">stacks</Link>.
      </Empty>
    </Page>
  );
}
