import { CircleUser } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { describeGrant } from '#contracts';
import { signOut } from '../api/login.js';
import { useViewer } from '../session/permissions.js';
import { Time } from '../ui/time.js';
import { chooseTheme, storedTheme, THEMES } from './theme.js';

export function Account(): ReactNode {
  const { actor, grants, expiresAt } = useViewer();
  const [theme, setTheme] = useState(storedTheme);
  return (
    <>
      <button className="button quiet account" popoverTarget="account" aria-label={`Account: ${actor}`}>
        <CircleUser aria-hidden />
        <span>{actor}</span>
      </button>
      <div id="account" popover="auto" className="card form">
        <div>
          <strong>{actor}</strong>
          <ul className="muted">
            {grants.map((grant, index) => (
              <li key={index}>{describeGrant(grant)}</li>
            ))}
            {expiresAt && (
              <li>
                The token expires <Time at={expiresAt} />
              </li>
            )}
          </ul>
        </div>
        <fieldset className="segments">
          <legend>Theme</legend>
          {THEMES.map((each) => (
            <label key={each}>
              <input
                type="radio"
                name="theme"
                checked={each === theme}
                onChange={() => {
                  chooseTheme(each);
                  setTheme(each);
                }}
              />
              {each}
            </label>
          ))}
        </fieldset>
        <button className="button" onClick={() => signOut()}>
          Sign out
        </button>
      </div>
    </>
  );
}
