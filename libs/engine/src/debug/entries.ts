import { stripVTControlCharacters } from 'node:util';

type LogRecord = Partial<Record<string, unknown>>;

/** How an entry of Go's own logger starts. The lines that follow it have no mark. */
const PLAIN_START = /^(?:\d{4}\/\d\d\/\d\d [\d:.]+ )?\[(TRACE|DEBUG|INFO|WARN|ERROR)\] */;
/** All that is kept of a dump of HTTP traffic. */
const HTTP_START_LINE = /^(?:[A-Z]{3,7} \/\S* HTTP\/[\d.]+|HTTP\/[\d.]+ \d{3}\b[\w ]*)\r?$/;
/** JSON, XML, or a Go value. */
const DOCUMENT = /(?:&?\{|\bmap\[|<[?A-Za-z][^<>\s]*[ >]|\[")[^]*/;

/** The fields of the providers' SDKs that say what was called and how it went. Any other may hold a credential. */
const SHOWN_FIELD = new RegExp(
  `^(?:${[
    'tf_(?:rpc|(?:resource|data_source|ephemeral_resource)_type|attribute_path|req_duration_ms)',
    'tf_http_(?:req_method|req_uri|res_status_code)',
    String.raw`http\.(?:method|url|status_code|duration|resend_count)`,
    String.raw`rpc\.(?:service|method)|aws\.(?:region|request_id)`,
    'diagnostic_(?:severity|summary|detail|attribute)|err|error|plugin',
  ].join('|')})$`,
);
const RESPONSE_BODIES = ['http.response.body', 'tf_http_res_body'];

/**
 * A line of a log as text for people, or undefined if it is left out. Providers log whole requests and answers, with
 * credentials that nobody else knows, so their headers, bodies and other documents do not get past here.
 */
export function debugEntryOf(line: string, provider?: string): string | undefined {
  const record = recordIn(line);
  if (!record) return provider === undefined ? undefined : plainEntry(line, provider);
  const message = textOf(record['@message']);
  const source = provider ?? relayedFrom(record);
  if (provider === undefined && source !== undefined && !('timestamp' in record))
    return plainEntry(message, source, textOf(record['@timestamp']));
  const text = source === undefined ? message : withoutDocuments(message);
  return entry(textOf(record['@timestamp']), textOf(record['@level']), source, [text, ...fieldsOf(record)].join(' '));
}

/**
 * An engine wraps each line of a provider that it started. A structured line brings its own `timestamp`, and may bring
 * its own `@module` too.
 */
function relayedFrom(record: LogRecord): string | undefined {
  const module = textOf(record['@module']);
  const named = /^provider\.(?:terraform-provider-)?([^_]+)/.exec(module)?.[1];
  if (!('timestamp' in record)) return module === 'provider.stdio' ? undefined : named;
  return named ?? (textOf(record['tf_provider_addr']).replace(/.*\//, '') || module || 'provider');
}

function plainEntry(line: string, provider: string, time = ''): string | undefined {
  if (HTTP_START_LINE.test(line)) return entry(time, 'debug', provider, line.trimEnd());
  const [start, level] = PLAIN_START.exec(line) ?? [];
  return start && level ? entry(time, level, provider, withoutDocuments(line.slice(start.length))) : undefined;
}

function entry(time: string, level: string, source: string | undefined, text: string): string | undefined {
  if (level.toLowerCase() === 'trace') return undefined;
  const date = new Date(Date.parse(time) || Date.now()).toISOString();
  return stripVTControlCharacters(`${date} [${level.toUpperCase()}] ${source ?? 'engine'}: ${text.trimEnd()}`);
}

function withoutDocuments(message: string): string {
  const [first = '', ...rest] = message.split('\n');
  const startLines = rest.filter((line) => HTTP_START_LINE.test(line)).map((line) => line.trimEnd());
  return [first.replace(DOCUMENT, '(left out)'), ...startLines].join(' ');
}

/** With the body of a refusal, which explains it and grants nothing. */
function fieldsOf(record: LogRecord): string[] {
  const isRefusal = Number(record['http.status_code'] ?? record['tf_http_res_status_code']) >= 400;
  return Object.entries(record)
    .filter(([name]) => SHOWN_FIELD.test(name) || (isRefusal && RESPONSE_BODIES.includes(name)))
    .filter(([, value]) => textOf(value) !== '')
    .map(([name, value]) => `${name}=${textOf(value).trim().replaceAll('\n', ' ')}`);
}

function recordIn(line: string): LogRecord | undefined {
  if (!line.startsWith('{')) return undefined;
  try {
    const record = JSON.parse(line) as LogRecord;
    return typeof record['@message'] === 'string' ? record : undefined;
  } catch {
    return undefined;
  }
}

function textOf(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' ? String(value) : '';
}
