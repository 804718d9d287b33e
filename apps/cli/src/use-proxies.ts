// Imported for its effect, and only where a proxy is set, since loading undici would slow the start of every command.
import { useProxiesGlobally } from '#network';

useProxiesGlobally();
